#include "target/snapshots/exchange.h"

#include <algorithm>

#include "base/paths.h"
#include "base/system.h"
#include "base/text.h"
#include "base/whole_files.h"
#include "trace/spool.h"

namespace warptrace {
namespace {

constexpr std::string_view kJobFile = "/job";
constexpr std::string_view kRequestSuffix = ".request";
constexpr std::string_view kLockSuffix = ".lock";
constexpr std::string_view kResultSuffix = ".wtr";
// Lines of a request, after its duration.
constexpr std::string_view kSeen = "seen\n";
constexpr std::string_view kDone = "done\n";
constexpr std::string_view kFailed = "failed\n";

bool recorder_lives(const std::string& folder) try {
  return File(concat(folder, "/", kSettingsFile), File::Mode::kRead).lock_state() !=
         File::Lock::kFree;
} catch (const FileError&) {
  return false;
}

std::string rest_of(File& file) {
  std::string block(std::size_t{1} << 16, '\0');
  block.resize(file.read(block));
  return block;
}

// The lock is on a file of its own, since on Windows it would keep the recorder from writing.
struct Asking {
  Asking(const std::string& stem, Time length)
      : lock(concat(stem, kLockSuffix), File::Mode::kCreateNew),
        result(created(concat(stem, kResultSuffix), ""), File::Mode::kRead),
        request(created(concat(stem, ".draft"), concat(length, "\n")), File::Mode::kRead) {
    lock.try_lock();
    rest_of(request);
    move_file(request.path(), concat(stem, kRequestSuffix));
  }

  static std::string created(std::string path, std::string_view content) {
    File file(path, File::Mode::kCreateNew);
    file.write(content);
    file.close();
    return path;
  }

  File lock;
  File result;
  File request;
};

}  // namespace

std::size_t hash_of_working_folder() { return std::hash<std::string>{}(real_path(".")); }

void write_job_card(const JobCard& job) {
  File(concat(job.folder, kJobFile), File::Mode::kCreateNew)
      .write(concat(job.recorder_pid, "\n", job.program_pid, "\n", job.started, "\n", job.rank,
                    "\n", job.batch_job, "\n", job.working_folder, "\n", job.command));
}

std::optional<JobCard> read_job_card(const std::string& folder) try {
  const std::string text = read_file(concat(folder, kJobFile));
  const std::vector<std::string_view> lines = split(text, '\n');
  if (lines.size() < 7 || !recorder_lives(folder)) return std::nullopt;
  return JobCard{parse_number<std::uint32_t>(lines[0]).value_or(0),
                 parse_number<std::uint32_t>(lines[1]).value_or(0),
                 text.substr(static_cast<std::size_t>(lines[6].data() - text.data())),
                 parse_number<Time>(lines[2]).value_or(0),
                 folder,
                 parse_number<std::int32_t>(lines[3]).value_or(kUnknown),
                 parse_number<std::uint64_t>(lines[4]).value_or(0),
                 parse_number<std::size_t>(lines[5]).value_or(0)};
} catch (const FileError&) {
  return std::nullopt;
}

File ask_for_snapshot(const std::string& folder, Time length) try {
  constexpr Time kLongestUnseen = 30 * kSecond;
  const std::string stem = concat(folder, "/", process_id(), "_", wall_time());
  Asking asking(stem, length);
  std::string answer;
  for (const Time asked = monotonic_time();; sleep_for(10 * kMillisecond)) {
    const bool is_open = path_exists(concat(stem, kRequestSuffix));
    const bool lives = recorder_lives(folder);
    answer += rest_of(asking.request);
    if (answer == concat(kSeen, kDone)) return std::move(asking.result);
    if (!is_open && contains(answer, kFailed))
      throw Error(answer.substr(answer.find(kFailed) + kFailed.size()));
    if (!lives)
      throw Error("the job's recorder ended before it could answer",
                  "What it has saved is in the file that it was writing.");
    if (!is_open)
      throw Error(concat("the job's recorder could not write to ", folder),
                  "Free some space there.");
    if (answer.empty() && monotonic_time() - asked > kLongestUnseen)
      throw Error("the job's recorder does not answer",
                  "If the job is stopped, as by Ctrl+Z, let it go on first.");
  }
} catch (const FileError& error) {
  if (!recorder_lives(folder)) throw Error("the job has just ended");
  throw Error(error.what(), "Free some space in the job's TMPDIR.");
}

std::vector<std::string> SnapshotRequest::stems_in(const std::string& folder) {
  std::vector<std::string> stems;
  for (const std::string& name : list_directory(folder)) {
    if (name.ends_with(kRequestSuffix))
      stems.push_back(concat(folder, "/", name.substr(0, name.size() - kRequestSuffix.size())));
  }
  return stems;
}

SnapshotRequest::SnapshotRequest(std::string stem)
    : stem_(std::move(stem)), file_(concat(stem_, kRequestSuffix), File::Mode::kUpdate) {
  length_ = std::clamp<Time>(parse_number<Time>(trim(rest_of(file_))).value_or(0), 0, kForever);
  file_.write(kSeen);
}

void SnapshotRequest::remove(const std::string& stem) {
  for (const std::string_view suffix : {kResultSuffix, kLockSuffix, kRequestSuffix})
    remove_path(concat(stem, suffix));
}

bool SnapshotRequest::is_abandoned() try {
  return File(concat(stem_, kLockSuffix), File::Mode::kRead).lock_state() == File::Lock::kFree;
} catch (const FileError&) {
  return true;
}

File SnapshotRequest::open_result() const {
  return {concat(stem_, kResultSuffix), File::Mode::kUpdate};
}

void SnapshotRequest::succeed() { file_.write(kDone); }

void SnapshotRequest::fail(const Error& error) try {
  open_result().truncate(0);  // it may be what has filled the disk
  file_.write(concat(kFailed, error.with_fix()));
} catch (const FileError&) {
  return;  // that its files go says enough
}

}  // namespace warptrace
