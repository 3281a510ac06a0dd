#pragma once

#ifdef _WIN32
#define WARPTRACE_EXPORT extern "C" __declspec(dllexport)
#else
#define WARPTRACE_EXPORT extern "C" __attribute__((visibility("default")))
#endif
