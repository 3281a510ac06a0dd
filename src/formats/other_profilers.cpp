#include "formats/other_profilers.h"

#include <algorithm>
#include <string>

#include "base/error.h"
#include "base/text.h"

namespace warptrace {
namespace {

using namespace std::string_view_literals;

struct OtherProfiler {
  const char* format;
  const char* fix;
  // Any one of the lines marks the format. A line matches if the file has all of its parts, which
  // "&" separates; a part that begins with "^" must begin the file. Quotes do not count, since
  // spreadsheets add and drop them.
  std::string_view marks;
};

constexpr const char* kRocmFix =
    "warptrace reads work on AMD GPUs from the traces of torch.profiler (export_chrome_trace) and "
    "of JAX.";

constexpr OtherProfiler kOtherProfilers[] = {
    {"the output of Nsight Compute, which measures single kernels and has no timeline",
     "Open it with ncu-ui. For a timeline, run: warptrace record -- PROGRAM",
     "^NVR\0\n==PROF==\nProcess ID&Process Name&Host Name&Kernel Name\n"
     "Section: GPU Speed Of Light"sv},
    {"a table from nsys stats, which leaves out most of the trace",
     "Name the .nsys-rep or .sqlite file that it was made from (nsys export --type sqlite "
     "REPORT.nsys-rep).",
     "Total Time (ns)\nTime (%)&Total Time\nTime(%)&Total Time&Instances\nStart (ns)&Duration "
     "(ns)\n"
     "Duration (&CorrId\nAPI Start (&Kernel Start (\nTotal (MB)&Avg (MB)\nProcessing [&.sqlite] "
     "with\n"
     "Generating SQLite file\nTAvg (&QAvg (\nTotal Proj Time\nTime(%)&Total Time&Num "
     "Calls\nStart(sec)&Duration("},
    {"a JSON export of Nsight Systems", "Export it with: nsys export --type sqlite REPORT.nsys-rep",
     "CudaEvent&startNs\nTraceProcessEvent&startNs\n^{data:[&nsys"},
    {"the text or CSV output of nvprof, which leaves out most of the trace",
     "Have nvprof write a file instead (nvprof -o run.nvvp PROGRAM), and name that.",
     "NVPROF is profiling\n== Profiling result:\nType&Time(%)&Calls&Avg\n"
     "Start&Duration&Grid X&Registers Per Thread\nDevice&Kernel&Invocations&Metric Name"},
    {"a profile or log of TensorRT, which times layers or queries and not the GPU's work",
     "Record the same run with: warptrace record -- trtexec ...",
     "timeMs&averageMs\nstartEnqMs\nLayers:&Bindings:\nLayers:&LayerType:\nTensorRT.trtexec"},
    {"a TensorRT engine, which is a model and no trace",
     "Record a run of it with: warptrace record -- trtexec --loadEngine=FILE", "^ftrt\n^ptrt"},
    {"the output of rocprof", kRocmFix,
     "BeginNs&EndNs\nTotalDurationNs\nKernelName&gpu-id\nAgent_Id&Start_Timestamp\n"
     "Dispatch_ID&GPU_ID\nrocprofiler-sdk-tool\n^SQLite format 3&rocpd_\n"
     "process_name&CPU HIP API\nprocess_name&CPU HSA API\nDomain&Function&Correlation_Id"},
    {"a PyTorch memory snapshot, which has allocations and no GPU work",
     "Open it at pytorch.org/memory_viz. For a trace, use torch.profiler's export_chrome_trace(), "
     "or "
     "run: warptrace record -- python ...",
     "^\x80&segments&total_size\n^\x80&device_traces\n^\x80&segment_type\nsegments:&segment_type:\n"
     "segments:&device_traces:"},
    {"a timeline of TensorFlow 1, which shows operators and not the GPU's work",
     "Use tf.profiler of TensorFlow 2 and name its .trace.json.gz, or run: warptrace record -- "
     "python "
     "...",
     "process_name&cat: Op\nprocess_name&cat:Op\nprocess_name&/stream:all\n"
     "process_name&/job:&/replica:& Compute"}};

bool has_all(std::string_view text, std::string_view line) {
  return std::ranges::all_of(split(line, '&'), [text](std::string_view part) {
    return part.starts_with('^') ? text.starts_with(part.substr(1)) : contains(text, part);
  });
}

const OtherProfiler* find_other_profiler(std::string_view start) {
  std::string text(start.substr(0, kOtherProfilerBytes));
  std::erase(text, '"');
  for (const OtherProfiler& other : kOtherProfilers) {
    for (const std::string_view line : split(other.marks, '\n')) {
      if (has_all(text, line)) return &other;
    }
  }
  return nullptr;
}

}  // namespace

bool is_from_other_profiler(std::string_view start) {
  return find_other_profiler(start) != nullptr;
}

void refuse_other_profiler(std::string_view start) {
  if (const OtherProfiler* other = find_other_profiler(start))
    throw Error(concat("it seems to be ", other->format), other->fix);
}

}  // namespace warptrace
