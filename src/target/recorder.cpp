#include "target/recorder.h"

#include <algorithm>
#include <map>
#include <memory>
#include <optional>
#include <set>

#include "base/system.h"
#include "base/terminal.h"
#include "base/text.h"
#include "base/units.h"
#include "nvidia/driver.h"
#include "nvidia/nvml.h"
#include "process/child_process.h"
#include "target/counter_sampler.h"
#include "target/installation.h"
#include "target/sampler.h"
#include "target/snapshots/closing_batch.h"
#include "target/snapshots/snapshots.h"
#include "target/spool_folder.h"
#include "target/stacks/frame_resolver.h"
#include "target/stacks/python_sampler.h"
#include "trace/batch_builder.h"
#include "trace/properties.h"
#include "trace/rank.h"

namespace warptrace {
namespace {

constexpr Time kMovePeriod = 20 * kMillisecond;
constexpr Time kDeathCheckPeriod = 100 * kMillisecond;
// How long background jobs that outlive the program get to start CUDA, and so to be waited for.
constexpr Time kJobsTimeout = 10 * kSecond;
constexpr Time kSilentWait = 500 * kMillisecond;

constexpr const char* kCudaInjection = "CUDA_INJECTION64_PATH";
constexpr const char* kNvtxInjection = "NVTX_INJECTION64_PATH";

std::string window_options(const CaptureSettings& settings) {
  std::vector<std::string> options;
  if (settings.delay > 0) options.push_back("--delay " + format_duration(settings.delay));
  if (settings.duration < kForever)
    options.push_back("--duration " + format_duration(settings.duration));
  if (!settings.range.empty()) options.push_back("--range " + shell_join({settings.range}));
  return join(options, " ");
}

class Recorder : public RecordedJob {
 public:
  Recorder(RecordRequest request, ChunkSink& sink, const Announce& announce)
      : request_(std::move(request)), sink_(sink), announce_(announce) {}

  ExitStatus run() {
    survey_machine();
    start_counters();
    spool_ = std::make_unique<SpoolFolder>(request_.settings);
    ChildProcess program(with_collector(request_.command));
    ChildProcess::leave_streams_to_it();
    program_pid_ = program.pid();
    while_recording([&] {
      snapshots_ = std::make_unique<Snapshots>(
          request_, *this,
          JobCard{process_id(), program_pid_, title(), wall_time(), spool_->path()});
      write_own_chunk(false);
    });
    if (!request_.settings.standby) start_sampling();
    std::optional<ExitStatus> status;
    while (!(status = program.status())) move_chunks_for_a_moment(program);
    if (program.was_asked_to_stop()) own_.add_property(property::kAskedToStop, "yes");
    wait_for_descendants(program);
    while_recording([&] { conclude(*status); });
    return *status;
  }

  Time now() const override { return request_.settings.clock.now(); }
  std::size_t live_process_count() const override { return spool_->live_processes().size(); }

  ThreadDump dump_all_threads() override {
    constexpr std::size_t kMaxProcesses = 64;
    std::vector<std::uint32_t> pids = spool_->live_processes();
    if (pids.empty()) pids = {program_pid_};
    pids.resize(std::min(pids.size(), kMaxProcesses));
    ThreadDump dump;
    for (const std::uint32_t pid : pids)
      dump.push_back({pid, now(), dump_threads(pid, resolver_.symbolizer())});
    return dump;
  }

  void switch_tracing(bool on) override {
    spool_->switch_tracing(on);
    if (python_) python_->set_paused(!on);
    on ? start_sampling() : sampler_.reset();
  }

  void note_tracing_from(Time time) override {
    if (std::exchange(has_traced_, true)) return;
    own_.add_property(property::kTracedFrom, concat(time));
    own_.add_property(property::kLateStart, "yes");
  }

  SnapshotCut cut(const SnapshotPlan& plan) override {
    const auto& [reason, span, threads, stall] = plan;
    take_own_events();
    flush_own(false);
    const SourceId salt = new_source_id();
    BatchBuilder closing(own_.rows().source);
    closing.add_property(property::kSnapshot, reason);
    if (stall) closing.add_property(property::kStall, stall->text());
    closing.add_property(property::kWindow, window_options(request_.settings));
    closing.add_property(property::kTracedTo, concat(std::min(span.end, now())));
    for (const auto& [source, time] : deaths_)
      closing.add_property(concat(property::kDeathTimeOf, source ^ salt), concat(time));
    add_thread_stacks(threads, resolver_, closing);
    closing.rows().last = true;
    return {span.start, salt, encoder_.encode(closing.rows())};
  }

 private:
  std::string title() const {
    return request_.title.empty() ? shell_join(request_.command.words) : request_.title;
  }

  Command with_collector(Command command) const {
    std::string collector = request_.collector.empty() ? collector_path() : request_.collector;
    if (kWindows) collector = replace_all(collector, "/", "\\");  // LoadLibrary takes no other
    command.environment.insert(command.environment.end(),
                               {{kCudaInjection, collector},
                                {kNvtxInjection, collector},
                                {kSpoolVariable, spool_->path()},
                                {kStderrVariable, output_identity(Output::kStderr)}});
    return command;
  }

  void survey_machine() {
    CaptureSettings& settings = request_.settings;
    settings.clock = TraceClock::start();
    if (const auto inventory = nvml::take_inventory()) {
      driver_version_ = inventory->driver_version;
      if (!inventory->compute_capabilities.empty()) {
        settings.oldest_gpu = std::ranges::min(inventory->compute_capabilities);
        settings.newest_gpu = std::ranges::max(inventory->compute_capabilities);
      }
    }
    settings.clock.calibrate();
    if (const std::string other = environment(kCudaInjection); !other.empty()) {
      own_.add_notice(
          "other-injector",
          concat(kCudaInjection, " already named another tool (", other,
                 "), and CUDA loads only one. warptrace recorded, and that tool did not."));
    }
  }

  // Only what takes microseconds, since the driver is busy with the program.
  void start_sampling() {
    if (request_.settings.wants_python_stacks() && !python_) python_.emplace(request_.settings);
    if (request_.sample_interval == 0 || driver_version_.empty()) return;
    SamplerSettings settings{.interval = request_.sample_interval,
                             .clock = request_.settings.clock,
                             .metrics = 0,
                             .energy = false};
    for (const auto member : {&Sample::utilization, &Sample::memory_used, &Sample::memory_total,
                              &Sample::temperature, &Sample::power, &Sample::sm_clock})
      settings.metrics.set(index_of(member));
    sampler_.emplace(settings);
  }

  void start_counters() {
    const bool uses_nvml =
        request_.sample_interval > 0 && !request_.settings.standby && !driver_version_.empty();
    if (!request_.counters && !uses_nvml) return;
    counters_.emplace(CounterSampler::Settings{request_.settings, request_.counters,
                                               request_.counter_interval, uses_nvml});
    request_.settings.clock.restart();  // that may have taken seconds, which are not the program's
    counters_->begin(request_.settings.clock);
    take_counters();
  }

  void take_counters() {
    if (!counters_) return;
    for (const std::string& failure : counters_->drain(own_)) announce_(failure);
  }

  void take_samples() {
    const CaptureSettings& settings = request_.settings;
    for (const SampleRound& round : sampler_ ? sampler_->take() : std::vector<SampleRound>()) {
      const Time since_start = round.front().sample.time - settings.delay;
      if (since_start >= 0 && since_start < settings.duration) add_round(own_, round);
    }
  }

  // After a failure, removing the spool is what tells the collectors to stop.
  template <class Step>
  void while_recording(const Step& step) {
    if (!spool_) return;
    try {
      step();
    } catch (const Error& error) {
      snapshots_.reset();
      spool_.reset();
      announce_(recording_stops_here(error));
    }
  }

  void move_chunks_for_a_moment(ChildProcess& program) {
    program.wait(kMovePeriod);
    while_recording([this] {
      move_chunks();
      snapshots_->work(false);
    });
  }

  void move_chunks() {
    spool_->drain([this](const Chunk& chunk) { pass_on(chunk); });
    if (monotonic_time() - last_death_check_ >= kDeathCheckPeriod) note_deaths();
    take_samples();
    if (monotonic_time() - last_flush_ < kSecond) return;
    last_flush_ = monotonic_time();
    request_.settings.clock.steer();
    take_own_events();
    if (own_.rows().event_count() > 0 || own_.rows().describes()) flush_own(false);
  }

  void take_own_events() {
    if (python_) python_->drain(own_);
    take_counters();
  }

  void write(std::string_view chunk) {
    sink_.write(chunk);
    snapshots_->observe(chunk);
  }

  // Only a chunk that defines stacks is changed on its way.
  void pass_on(const Chunk& chunk) {
    const bool is_decoded =
        (chunk.header.flags & ChunkHeader::kDescribes) != 0 && decoder_.decode(chunk, batch_);
    if (is_decoded && chunk.header.sequence < kOpeningChunks) announce_problems(batch_);
    if (is_decoded && !batch_.frames.empty()) {
      write_resolved(batch_);
    } else {
      write(chunk.bytes);
    }
  }

  void write_resolved(Batch& batch) {
    resolver_.resolve(batch);
    write(encoder_.encode(batch));
  }

  // The ranges that a killed process had open lasted until then.
  void note_deaths() {
    last_death_check_ = monotonic_time();
    if (python_) python_->set_traced(spool_->live_processes());
    for (const SourceId source : spool_->take_deaths()) {
      deaths_[source] = now();
      own_.add_property(concat(property::kDeathTimeOf, source), concat(deaths_[source]));
      snapshots_->note_death(source);
    }
  }

  // A process that cannot be traced says so at its start. Hours later is too late to hear it.
  void announce_problems(const Batch& batch) {
    for (const Notice& notice : batch.notices) {
      const std::string& message = batch.strings[notice.message];
      if (!contains(message, "{count}") && announced_.insert(message).second) announce_(message);
    }
  }

  void wait_for_descendants(ChildProcess& program) {
    const Time ended = monotonic_time();
    bool said_so = false;
    while (spool_ && !program.interrupted()) {
      const Time waited = monotonic_time() - ended;
      if (spool_->live_processes().empty()) {
        if (!program.has_background_jobs()) return;
        if (waited > kJobsTimeout) {
          announce_(
              "no longer waiting: if those jobs use CUDA later, that is not recorded. End "
              "the script with `wait` to include them.");
          return;
        }
      }
      if (waited > kSilentWait && !std::exchange(said_so, true)) {
        announce_("the program has ended; waiting for its background jobs (Ctrl+C stops waiting)");
      }
      move_chunks_for_a_moment(program);
    }
  }

  void conclude(const ExitStatus& status) {
    move_chunks();
    note_deaths();
    snapshots_->work(true);
    if (python_) python_->drain(own_);
    if (counters_) counters_->stop();
    take_counters();
    own_.add_property(property::kExitStatus, concat(status.code));
    if (!status.signal_name.empty()) own_.add_property(property::kExitSignal, status.signal_name);
    if (const auto failure = spool_->write_failure()) {
      own_.add_notice("spool-failed",
                      concat("Events are missing because the program could not write to ",
                             TemporaryDirectory::root(), " (", failure->message(), "). ",
                             fix_for_spool_failure(*failure)));
    }
    if (spool_->was_removed()) {
      own_.add_notice(
          "spool-failed",
          concat("Events may be missing because something removed ", spool_->path(),
                 " during the run. Point TMPDIR at a folder that the program leaves alone."));
    } else if (!spool_->any_process_came()) {
      explain_silence();
    }
    if (const std::size_t running = spool_->live_processes().size(); running > 0) {
      own_.add_notice("left-running",
                      "Recording was stopped while {count} process(es) still ran, so their later "
                      "work is missing.",
                      running);
    }
    write_own_chunk(true);
  }

  void explain_silence() {
    try {
      cuda::driver_version();
      own_.add_notice(
          "no-cuda",
          "The program never started CUDA, or failed to (try warptrace selftest). Check that it is "
          "meant to use the GPU here. If it starts the real work through sudo, ssh, a "
          "container, a change of user or a cleared environment, run warptrace on the far side of "
          "that.");
    } catch (const Error& error) {
      own_.add_notice("no-driver", "No GPU work could be recorded: " + error.with_fix());
    }
  }

  // The first and the last chunk of the file both describe the run, in case one is lost.
  void write_own_chunk(bool last) {
    const CaptureSettings& settings = request_.settings;
    own_.rows().identities.push_back({.wall_origin = settings.clock.wall_origin,
                                      .role = Role::kRecorder,
                                      .pid = process_id(),
                                      .rank = launcher_rank(),
                                      .host = own_.string(host_name()),
                                      .command = own_.string(title())});
    own_.add_property(property::kVersion, version());
    own_.add_property(property::kOs, os_description());
    own_.add_property(property::kDriver, driver_version_);
    own_.add_property(property::kCalls, name_of(settings.calls));
    own_.add_property(property::kGraphs, name_of(settings.graphs));
    own_.add_property(property::kStacks, name_of(settings.stacks));
    own_.add_property(property::kWindow, settings.standby && request_.keep == kForever
                                             ? "--standby"
                                             : window_options(settings));
    flush_own(last);
  }

  void flush_own(bool last) {
    own_.take(batch_);
    batch_.last = last;
    write_resolved(batch_);
  }

  RecordRequest request_;
  ChunkSink& sink_;
  const Announce& announce_;
  std::unique_ptr<SpoolFolder> spool_;
  std::unique_ptr<Snapshots> snapshots_;  // for as long as the spool
  std::uint32_t program_pid_ = 0;
  std::map<SourceId, Time> deaths_;
  bool has_traced_ = false;  // under --standby
  BatchBuilder own_{new_source_id()};
  std::optional<Sampler> sampler_;
  std::optional<CounterSampler> counters_;
  std::optional<PythonSampler> python_;
  FrameResolver resolver_{request_.settings};
  ChunkDecoder decoder_;
  ChunkEncoder encoder_;
  Batch batch_;
  std::string driver_version_;
  std::set<std::string> announced_;
  Time last_death_check_ = 0;
  Time last_flush_ = monotonic_time();
};

}  // namespace

ExitStatus record_program(RecordRequest request, ChunkSink& sink, const Announce& announce) {
  return Recorder(std::move(request), sink, announce).run();
}

}  // namespace warptrace
