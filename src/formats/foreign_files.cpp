#include "formats/foreign_files.h"

#include <algorithm>

#include "base/text.h"
#include "formats/other_profilers.h"
#include "formats/smi/smi_importer.h"

namespace warptrace {
namespace {

constexpr const char* kWhatWeRead =
    "warptrace reads .wtr recordings, PyTorch, JAX and TensorFlow trace JSON, the SQLite files "
    "of Nsight Systems and nvprof, and nvidia-smi's output. Make a recording with: warptrace "
    "record -- PROGRAM";

struct Signature {
  std::string_view bytes;
  std::size_t within;  // the last offset at which they may start
  const char* seems_to_be;
  const char* fix;
};

constexpr Signature kSignatures[] = {
    {"<session", 200, "a Visual Profiler session, which holds settings and no events",
     "Open the file that nvprof -o wrote, or the .nvvp file in the session's data folder."},
    {"version https://git-lfs", 0, "a Git LFS pointer", "Fetch the real file with: git lfs pull"},
    {"<!DOCTYPE html", 16, "a web page", "Download the raw file instead of its page."},
    {"<html", 16, "a web page", "Download the raw file instead of its page."},
    {"PK\x03\x04", 0, "a zip archive", "Unpack it, and name the trace or the folder."},
    {"ustar", 257, "a tar archive", "Unpack it, and name the trace or the folder."},
    {"\x28\xB5\x2F\xFD", 0, "packed with zstd", "Use: zstd -dc FILE | warptrace report -"},
    {"\xFD\x37zXZ", 0, "packed with xz", "Use: xz -dc FILE | warptrace report -"},
    {"BZh", 0, "packed with bzip2", "Use: bzip2 -dc FILE | warptrace report -"},
    {"\177ELF", 0, "a program", "Record it with: warptrace record -- PROGRAM"},
    {"\x1F\x8B", 0, "packed with gzip many times over", "Unpack it with gunzip."},
    {"<?xml", 0, "an XML document", kWhatWeRead}};

}  // namespace

NotATrace::NotATrace(const std::string& cause) : Error(cause, kWhatWeRead) {}

void refuse_foreign_file(Input& input) {
  const std::string_view start = input.start();
  if (input.bytes().is_damaged()) {
    throw Error("it is a gzip file that is cut short or damaged", "Copy it again in binary mode.");
  }
  if (trim(start).empty())
    throw Error("it is empty", "Record the program, or copy the file, again.");
  refuse_other_profiler(start);
  for (const Signature& signature : kSignatures) {
    if (contains(start.substr(0, signature.within + signature.bytes.size()), signature.bytes)) {
      throw Error(concat("it seems to be ", signature.seems_to_be), signature.fix);
    }
  }
  if (input.name().ends_with(".xplane.pb")) {
    throw Error("it seems to be an XPlane capture of JAX or TensorFlow",
                "Open the .trace.json.gz that the profiler wrote beside it.");
  }
  if (input.name().ends_with(".pftrace") || input.name().ends_with(".perfetto-trace"))
    throw Error("it seems to be a Perfetto trace",
                "Open it in Perfetto, or name the trace that it was made from.");
  if (looks_like_headerless_smi_csv(start)) {
    throw Error("it seems to be CSV without a header",
                "If nvidia-smi wrote it, add --fields with the list that followed --query-gpu=.");
  }
  const bool is_text = std::ranges::none_of(start.substr(0, 4096), [](char c) { return c == 0; });
  throw NotATrace(is_text ? "it seems to be text, and no trace" : "it is of no known format");
}

}  // namespace warptrace
