#include "target/snapshots/job_finder.h"

#include <algorithm>
#include <set>

#include "base/system.h"
#include "base/temporary_directory.h"
#include "base/text.h"
#include "base/unicode.h"
#include "base/units.h"
#include "target/snapshots/other_processes.h"

namespace warptrace {
namespace {

constexpr std::string_view kHowToStart =
    "Start it as: warptrace record --keep 60s -- PROGRAM, or with --standby, which costs nothing "
    "until the first snapshot. CUDA lets no tool in later.";

std::vector<JobCard> running_jobs() {
  std::set<std::string> folders;
  for (const auto& found :
       {find_paths(TemporaryDirectory::root(), "warptrace-spool-*"), spool_folders_in_use()}) {
    for (const std::string& folder : found) folders.insert(folder);
  }
  std::vector<JobCard> jobs;
  for (const std::string& folder : folders) {
    const std::optional<JobCard> job =
        is_our_users_folder(folder) ? read_job_card(folder) : std::nullopt;
    if (job && std::ranges::count(jobs, job->recorder_pid, &JobCard::recorder_pid) == 0)
      jobs.push_back(*job);
  }
  std::ranges::sort(jobs, {}, &JobCard::started);
  return jobs;
}

// A launcher starts a snapshot beside each of the job's ranks.
JobCard only_job(std::vector<JobCard> jobs) {
  const auto narrow_to = [&jobs](auto member, auto own) {
    if (std::ranges::count(jobs, own, member) > 0)
      std::erase_if(jobs, [&](const JobCard& job) { return job.*member != own; });
  };
  if (batch_job_id() != 0) narrow_to(&JobCard::batch_job, batch_job_id());
  if (launcher_world_size() > 1) {
    narrow_to(&JobCard::working_folder, hash_of_working_folder());
    narrow_to(&JobCard::rank, launcher_rank());
  }
  if (jobs.size() == 1) return jobs.front();
  if (jobs.empty())
    throw Error("none of your programs runs under warptrace here", std::string(kHowToStart));
  std::string list =
      concat(jobs.size(), " of your programs run under warptrace. Name one by its process id:");
  for (const JobCard& job : jobs) {
    list += concat("\n  ", job.program_pid, "  ", elide(printable(job.command), 60), "  (",
                   job.rank == kUnknown ? "" : concat("rank ", job.rank, ", "), "for ",
                   format_duration(std::max<Time>(wall_time() - job.started, 0)), ")");
  }
  if (std::ranges::any_of(jobs, [](const JobCard& job) { return job.rank > 0; }))
    list +=
        "\nFor all ranks of a job, start warptrace snapshot -o stuck-%r.wtr with the job's "
        "launcher, and as many tasks.";
  throw Error(list);
}

}  // namespace

JobCard find_job(std::uint32_t pid) {
  constexpr int kMaxGenerations = 256;
  const std::vector<JobCard> jobs = running_jobs();
  if (pid == 0) return only_job(jobs);
  if (!process_is_alive(pid))
    throw Error(concat("there is no process ", pid),
                "Without a number, warptrace snapshot finds your jobs.");
  std::uint32_t ancestor = pid;
  for (int generation = 0; generation < kMaxGenerations && ancestor != 0; ++generation) {
    const auto job = std::ranges::find(jobs, ancestor, &JobCard::recorder_pid);
    if (job != jobs.end()) return *job;
    ancestor = parent_process_of(ancestor);
  }
  const auto job = std::ranges::find(jobs, spool_folder_of(pid), &JobCard::folder);
  if (job != jobs.end()) return *job;
  if (!is_our_users_process(pid))
    throw Error(concat("process ", pid, " is another user's"),
                "Only that user can ask for its snapshot.");
  throw Error(
      concat("process ", pid, " (", printable(process_name(pid)), ") does not run under warptrace"),
      std::string(kHowToStart));
}

}  // namespace warptrace
