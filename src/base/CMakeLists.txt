warptrace_library(wt_base USES Threads::Threads ${CMAKE_DL_LIBS} $<$<BOOL:${WIN32}>:synchronization>)
