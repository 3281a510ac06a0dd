#include "collector/collector.h"

#include <algorithm>
#include <memory>
#include <mutex>

#include "base/file.h"
#include "base/terminal.h"
#include "base/text.h"
#include "collector/guard.h"
#include "nvidia/cupti_search.h"
#include "trace/fault_properties.h"
#include "trace/properties.h"
#include "trace/rank.h"

namespace warptrace {
namespace {

// With the recorder's own 20 ms, this is what a kill can lose.
constexpr Time kWritePeriod = 100 * kMillisecond;
// How often we look for returned buffers while they keep coming. Being woken for each would pull
// our thread towards the core that the program launches from.
constexpr Time kReadPeriod = 10 * kMillisecond;
// How long kernels that the program did not wait for may take at exit and still get their times.
constexpr Time kKernelsTimeout = 200 * kMillisecond;
// How often we note that the same kernel is still running, or the same range still open.
constexpr Time kHeartbeat = 900 * kMillisecond;
// A save takes a few milliseconds, unless the machine is too busy to run our thread.
constexpr Time kSaveTimeout = 2 * kSecond;
constexpr Time kExitDeadline = 5 * kSecond;
constexpr std::uint32_t kBatchesBetweenDescriptions = 64;

std::mutex making;  // a collector sets the clock as it is made, so there must be only one
std::atomic<Collector*> current = nullptr;
std::atomic<bool> unwanted = false;
std::atomic<bool> forked_within_range = false;  // the one that --range names

// The parent's state is left as it is, not destroyed: its locks may be held by threads that do not
// exist here, and CUPTI can hang if a forked child calls it.
void forget_parent() {
  if (const Collector* parent = current.exchange(nullptr))
    forked_within_range = parent->is_in_range();
  std::construct_at(&making);
  Tracer::abandon();
}

// A program that has closed its stderr may have a data file under that number by now.
void tell_recorders_user(const std::string& message) {
  if (output_identity(Output::kStderr) == environment(kStderrVariable)) tell_user(message);
}

std::vector<Time> unfinished_in(const Batch& batch) {
  std::vector<Time> marks;
  for (const Operation& operation : batch.running) marks.push_back(operation.correlation);
  for (const Range& range : batch.open_ranges) marks.push_back(range.start);
  return marks;
}

}  // namespace

Collector* Collector::instance() {
  if (Collector* existing = current; existing != nullptr || unwanted) return existing;
  static std::once_flag watches_forks;
  std::call_once(watches_forks, on_fork_child, forget_parent);
  const std::scoped_lock lock(making);
  if (current != nullptr || unwanted) return current;

  const std::string folder = environment(kSpoolVariable);
  try {
    const std::string settings =
        folder.empty() ? "" : read_file(concat(folder, "/", kSettingsFile));
    if (!settings.empty())
      current = new Collector(folder, CaptureSettings::parse(settings), new_source_id());
  } catch (const FileError& error) {
    if (error.code() != std::errc::no_such_file_or_directory) {
      tell_recorders_user(concat("process ", process_id(), " is not recorded: ", error.with_fix()));
    }
  } catch (const Error& error) {
    tell_recorders_user(error.with_fix());
  }
  unwanted = current == nullptr;
  return current;
}

Collector::Collector(const std::string& folder, CaptureSettings settings, SourceId source)
    : settings_(std::move(settings)),
      window_(settings_),
      ranges_(settings_.clock, window_,
              [this] {
                if (Tracer* tracer = tracer_) tracer->follow_window();
              }),
      outbox_(source),
      spool_(folder, source) {
  settings_.clock.steer(true);
  if (forked_within_range) ranges_.push(pid_, {.name = settings_.range});
}

void Collector::start_tracing() {
  std::call_once(started_, [this] {
    identity_ = {.wall_origin = settings_.clock.wall_origin, .pid = pid_, .rank = launcher_rank()};
    world_size_ = launcher_world_size();
    guarded([this] { announce_process(); });
    settings_.standby ? follow_standby() : start_tracer();
    on_process_exit(on_exit);
    start_background_thread(kCollectorThreadName, [this] {
      guarded([this] { run(); });
      done_ = true;
      // The program's exit handlers will run on this thread.
      if (is_last_thread()) accept_signals();
    });
  });
}

// On the program's thread, since it may crash or give up its rights before ours has run.
void Collector::announce_process() {
  command_ = command_line();
  spool_.prepare_ring();
  if (file_size_limit() >= SpoolRing::kFileSize) write_batch(false);
}

void Collector::start_tracer() {
  const auto explain = [this](std::string_view id, const std::string& why) {
    outbox_.add_notice(id, "GPU work was not recorded: " + why);
  };
  try {
    if (!environment(kCheckLaunchesVariable).empty())
      checker_.emplace(ranges_, settings_.clock, [this] { save_now(Saving::kAll); });
    Tracer& tracer =
        Tracer::start({settings_, window_, outbox_, wakeup_, checker_ ? &*checker_ : nullptr,
                       [this] { save_now(Saving::kFinished); }});
    tracer_ = &tracer;
    if (!settings_.standby) tracer.follow_window();
  } catch (const CuptiInUse&) {
    explain(
        "other-profiler",
        "another tool had CUPTI first, and it serves one at a time. That is the program's own "
        "profiler (torch.profiler, Proton, JAX's) or a tool around it (Nsight, cuda-gdb), and it "
        "did the recording. Run warptrace without it.");
  } catch (const Error& error) {
    explain("no-cupti", error.with_fix());
  }
}

// CUPTI slows a program merely by being loaded, so it is not until the first call to trace.
void Collector::follow_standby() {
  const bool is_wanted = spool_.is_tracing_wanted();
  if (is_wanted == window_.is_in_range()) return;
  Tracer* tracer = tracer_;
  if (!is_wanted) {
    window_.range_closed(settings_.clock.now());
    if (tracer != nullptr) tracer->rest_events();
    return;
  }
  if (!std::exchange(has_woken_, true)) {
    start_tracer();
    if (tracer = tracer_; tracer != nullptr) tracer->prepare_buffers();
  }
  window_.range_opened(settings_.clock.now());
  collectives_.drain_missed(outbox_);
  outbox_.add_property(property::kAwokeAt, concat(settings_.clock.now()));
  describe_process();
}

void Collector::save_now(Saving what) {
  must_save_ = what;
  wakeup_.notify();
  const Time deadline = monotonic_time() + (what == Saving::kAll ? kExitDeadline : kSaveTimeout);
  while (must_save_ != Saving::kNothing && !done_ && monotonic_time() < deadline)
    sleep_for(200 * kMicrosecond);
}

// It may run in a signal handler, so the work is left to our thread, and we only wait.
void Collector::on_exit() {
  Collector* collector = current;
  if (collector == nullptr || collector->pid_ != process_id() || collector->identity_.pid == 0)
    return;
  collector->exiting_ = true;
  collector->wakeup_.notify();
  const Time deadline = monotonic_time() + kExitDeadline;
  while (!collector->done_ && monotonic_time() < deadline) sleep_for(200 * kMicrosecond);
}

void Collector::run() {
  guarded([this] {
    write_batch(false);  // tells of CUPTI, or why there is none, while the driver is still starting
    if (Tracer* tracer = tracer_) tracer->prepare_buffers();
  });
  for (Time due = monotonic_time() + kWritePeriod;;) {
    const Time now = monotonic_time();
    const bool is_busy = now - last_read_ < kSecond;
    wakeup_.wait(is_busy ? std::min(due - now, kReadPeriod) : due - now);
    if (exiting_) break;
    Tracer* tracer = tracer_;
    if (must_save_ != Saving::kNothing && tracer != nullptr) {
      guarded([&] {
        tracer->flush(must_save_ == Saving::kAll);
        read_returned();
        write_batch(false);
      });
      must_save_ = Saving::kNothing;
    }
    guarded([this] { read_returned(); });
    if (monotonic_time() < due && (tracer == nullptr || !tracer->runs_short())) continue;
    due = monotonic_time() + kWritePeriod;
    if (is_last_thread()) break;
    if (const auto recorder = spool_.recorder(); recorder != SpoolWriter::Recorder::kListening) {
      stop_for_good(recorder);
      return;
    }
    settings_.clock.steer();
    if (settings_.standby) guarded([this] { follow_standby(); });
    guarded([this] { take_round(); });
  }
  write_last_batch();
}

void Collector::read_returned() {
  Tracer* tracer = tracer_;
  while (tracer != nullptr && tracer->read_one_returned()) {
    last_read_ = monotonic_time();
    if (outbox_.is_full()) write_batch(false);
  }
}

// Returns whether GPU work is unfinished.
bool Collector::take_round() {
  Tracer* tracer = tracer_;
  if (tracer == nullptr) return write_batch(false);
  tracer->flush(false);
  read_returned();
  const bool is_running = write_batch(false);
  if (!is_running && window_.is_over(settings_.clock.now() - kSecond)) tracer->stop_events();
  return is_running;
}

void Collector::write_last_batch() {
  const Time exit_began = settings_.clock.now();
  if (Tracer* tracer = tracer_) {
    const Time deadline = monotonic_time() + kKernelsTimeout;
    while (take_round() && monotonic_time() < deadline) sleep_for(5 * kMillisecond);
    tracer->flush(true);
    read_returned();
  }
  // Besides the cost, this tells how long the process lived and held its memory.
  outbox_.rows().overheads.push_back(
      {.start = exit_began, .end = settings_.clock.now(), .thread = outbox_.known_thread(pid_)});
  write_batch(true);
}

// Returns whether GPU work is unfinished.
bool Collector::write_batch(bool last) {
  if (checker_) checker_->drain(outbox_);
  ranges_.drain(outbox_, last);  // first, so that none comes before the graph nodes made inside it
  collectives_.drain(outbox_);
  if (Tracer* tracer = tracer_) tracer->collect(last);
  Batch& rows = outbox_.rows();
  if (last) {
    rows.untimed.insert(rows.untimed.end(), rows.running.begin(), rows.running.end());
    rows.running.clear();
  }
  if (const std::uint64_t failures = guarded_failures.exchange(0)) {
    outbox_.add_notice("collector-error",
                       "The collector failed {count} time(s), most likely for lack of memory, so "
                       "events are missing.",
                       failures);
  }
  const bool is_opening = batches_written_ < kOpeningChunks;
  const bool must_write = last || is_opening || has_news(rows);
  if (must_write && (last || is_opening || batches_written_ % kBatchesBetweenDescriptions == 0))
    describe_process();
  if (must_write && unwritten_events_ > 0) {
    outbox_.add_notice(
        "dropped-records",
        concat("{count} events were dropped because the temporary folder could not be "
               "written (",
               write_failure_.message(), "). ", fix_for_spool_failure(write_failure_)),
        unwritten_events_);
  }
  outbox_.take(batch_);
  batch_.last = last;
  if (must_write) append_to_spool();
  return !batch_.running.empty();
}

bool Collector::has_news(const Batch& batch) const {
  return batch.event_count() > 0 || batch.describes() || unfinished_in(batch) != last_unfinished_ ||
         (!last_unfinished_.empty() && monotonic_time() - last_written_ > kHeartbeat);
}

void Collector::describe_process() {
  Identity identity = identity_;
  identity.host = outbox_.string(host_name());
  // A program may retitle itself, and may lose the means to read its title.
  if (std::string command = command_line(); !command.empty()) command_ = std::move(command);
  identity.command = outbox_.string(command_);
  outbox_.rows().identities.push_back(identity);
  if (world_size_ > 1) outbox_.add_property(property::kWorldSize, concat(world_size_));
  collectives_.describe(outbox_);
  Tracer* tracer = tracer_;
  if (tracer == nullptr) return;
  tracer->describe_devices();
  outbox_.add_property(property::kCuptiPath, tracer->cupti().path);
  outbox_.add_property(property::kCuptiVersion, tracer->cupti().version.text());
  outbox_.add_property(property::kDriverCuda, tracer->driver_version().text());
}

void Collector::append_to_spool() {
  try {
    spool_.append(batch_);
    ++batches_written_;
    last_written_ = monotonic_time();
    last_unfinished_ = unfinished_in(batch_);
    unwritten_events_ = 0;
  } catch (const FileError& error) {
    write_failure_ = error.code();
    unwritten_events_ += batch_.event_count();
    outbox_.keep_frames_of(batch_);
  }
}

void Collector::stop_for_good(SpoolWriter::Recorder recorder) {
  if (recorder == SpoolWriter::Recorder::kKilled && spool_.remove_folder()) {
    tell_recorders_user(
        "the recorder was killed, so recording stops here and the program runs on. What was "
        "recorded until now can be read with: warptrace report FILE");
  }
  Tracer* tracer = tracer_;
  if (tracer == nullptr) return;
  tracer->stop_events();
  tracer->discard_from_now_on();
}

}  // namespace warptrace
