#pragma once

#include <string_view>

// Keys of Property rows. They are stored in files: never rename them.
namespace warptrace::property {

// Of the recorder.
constexpr std::string_view kVersion = "warptrace_version";
constexpr std::string_view kOs = "os";
constexpr std::string_view kDriver = "driver_version";
constexpr std::string_view kCalls = "calls";    // as --calls
constexpr std::string_view kGraphs = "graphs";  // as --graphs
constexpr std::string_view kStacks = "stacks";  // as --stacks, or "default"
constexpr std::string_view kWindow = "window";  // the options that limited recording, as typed
constexpr std::string_view kExitStatus = "exit_status";
constexpr std::string_view kExitSignal = "exit_signal";
constexpr std::string_view kAskedToStop = "asked_to_stop";  // "yes" after Ctrl+C, SIGTERM or SIGHUP
// Followed by a source's id: the time at which that process was found dead, without a last chunk.
constexpr std::string_view kDeathTimeOf = "death_time:";
// Why this snapshot was taken: one of the three below. The program ran on.
constexpr std::string_view kSnapshot = "snapshot";
constexpr std::string_view kOnRequest = "request";
constexpr std::string_view kForSlowStep = "slow-step";
constexpr std::string_view kForSilence = "silence";
// Of one that was taken unasked: the pid, start, end and usual length of the step, with blanks
// between.
constexpr std::string_view kStall = "stall";
// "yes" if tracing began after the program's CUDA had, as under --standby.
constexpr std::string_view kLateStart = "late_start";

// Of a traced process.
constexpr std::string_view kCuptiPath = "cupti_path";
constexpr std::string_view kCuptiVersion = "cupti_version";
constexpr std::string_view kDriverCuda = "driver_cuda_version";
// "off" if records queued beside a running kernel could not be saved before that kernel ended.
constexpr std::string_view kEarlyReading = "early_reading";
// Under --standby: when it last followed the call to trace.
constexpr std::string_view kAwokeAt = "awoke_at";
// "first" if its launches came so fast that the later ones were given no stack.
constexpr std::string_view kLaunchStacks = "launch_stacks";
// The id of the largest communicator that it has joined, its rank there and that one's size, with
// blanks between.
constexpr std::string_view kLargestCommunicator = "largest_communicator";
// How many ranks its job has, if its launcher or its file says.
constexpr std::string_view kWorldSize = "world_size";

// Of a process in another tool's file: which format that was.
constexpr std::string_view kImportedFrom = "imported_from";
constexpr std::string_view kKineto = "kineto";  // one of its values

// Of any source: what was lost in reading the file that this one was converted from.
constexpr std::string_view kOriginalCut = "original_cut";
constexpr std::string_view kOriginalDamagedChunks = "original_damaged_chunks";
constexpr std::string_view kOriginalUnknownRecords = "original_unknown_records";

// Of any source: its clock's events outside these times are there only in part, to explain the
// rest.
constexpr std::string_view kTracedFrom = "traced_from";
constexpr std::string_view kTracedTo = "traced_to";

// Of a source in a file that holds only a selection from a longer run.
constexpr std::string_view kExcerpt = "excerpt";
// Its values. The second is Process::omits_work.
constexpr std::string_view kUnbrokenExcerpt = "unbroken";
constexpr std::string_view kExcerptWithHoles = "holes";

}  // namespace warptrace::property
