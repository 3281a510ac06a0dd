// How `warptrace snapshot` and a recorder meet: through files in the recorder's private folder, so
// only its user can ask, and nothing listens on a socket.
//
//   job         who the recorder is.
//   ID.request  the duration that is wanted. The recorder appends that it has seen it, and then
//               that it is done or why it failed.
//   ID.lock     locked by who asks, for as long as it waits.
//   ID.wtr      where the recorder writes the snapshot.
//
// Who asks keeps them open, and so gets its answer even if the job ends and the folder goes.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/file.h"
#include "base/nanoseconds.h"
#include "trace/rank.h"

namespace warptrace {

std::size_t hash_of_working_folder();

struct JobCard {
  std::uint32_t recorder_pid = 0;
  std::uint32_t program_pid = 0;
  std::string command;
  Time started = 0;    // since 1970
  std::string folder;  // is not stored
  std::int32_t rank = launcher_rank();
  std::uint64_t batch_job = batch_job_id();
  std::size_t working_folder = hash_of_working_folder();
};

// Throws FileError.
void write_job_card(const JobCard& job);
// Nothing unless the folder's recorder lives.
std::optional<JobCard> read_job_card(const std::string& folder);

// Waits for it, and returns it open at its start. `length` is that of the time to come that it
// should hold, or 0 for what the job has kept. Throws Error.
File ask_for_snapshot(const std::string& folder, Time length);

// The recorder's side. Its files go with it.
class SnapshotRequest {
 public:
  // The paths of those that wait or are being served, without their suffix.
  static std::vector<std::string> stems_in(const std::string& folder);
  static void remove(const std::string& stem);

  // Throws Error.
  explicit SnapshotRequest(std::string stem);
  SnapshotRequest(const SnapshotRequest&) = delete;
  SnapshotRequest& operator=(const SnapshotRequest&) = delete;
  ~SnapshotRequest() { remove(stem_); }

  Time length() const { return length_; }
  bool is_abandoned();
  File open_result() const;
  void succeed();
  void fail(const Error& error);

 private:
  std::string stem_;
  File file_;
  Time length_ = 0;
};

}  // namespace warptrace
