#include "trace/wtr_writer.h"

#include "trace/chunk.h"

namespace warptrace {

void WtrWriter::write(std::string_view chunk) {
  has_failed_ = true;  // until the end is reached
  if (size_ == 0) {
    if (file_.is_regular()) file_.truncate(0);
    file_.write(file_header_bytes());
    size_ = sizeof(FileHeader);
  }
  file_.write(chunk);  // half a chunk reads as a cut, which is then the truth
  size_ += chunk.size();
  has_failed_ = false;
}

}  // namespace warptrace
