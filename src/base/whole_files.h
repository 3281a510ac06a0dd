#pragma once

#include <string>

namespace warptrace {

// Follows links. False for a folder, a pipe or a device.
bool is_regular_file(const std::string& path);

// Whether both exist and are one file, by whatever links.
bool is_same_file(const std::string& first, const std::string& second);

// Replaces `to` in one step. Throws FileError.
void move_file(const std::string& from, const std::string& to);

// Has a signal that ends this process remove the file first. One file at a time; "" for none.
void remove_if_interrupted(const std::string& path);

}  // namespace warptrace
