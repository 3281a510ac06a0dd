#pragma once

#include <string>
#include <string_view>

namespace warptrace {

// XXH3's 128 bits as 32 hexadecimal digits. It tells versions of the user's own files apart, in a
// folder that only that user can write to, and is no defence against a forger.
std::string hash_of(std::string_view bytes);
// The same of a file's content. Throws FileError.
std::string content_hash(const std::string& path);

// Two digits for each byte, so that any bytes can be an argument.
std::string to_hex(std::string_view bytes);
// Throws Error.
std::string from_hex(std::string_view digits);

}  // namespace warptrace
