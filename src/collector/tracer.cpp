#include "collector/tracer.h"

#include <algorithm>
#include <cstdlib>

#include "base/system.h"
#include "base/text.h"
#include "collector/guard.h"
#include "collector/other_clients.h"
#include "nvidia/cupti_search.h"
#include "nvidia/driver.h"
#include "trace/properties.h"

namespace warptrace {
namespace {

using cupti::Domain;
using cupti::Result;

// Events start this long before a delay ends, since starting takes a while.
constexpr Time kLead = 300 * kMillisecond;
constexpr std::size_t kMaxPendingNodes = std::size_t{1} << 18;

std::atomic<Tracer*> active = nullptr;
TraceClock cupti_clock;

bool is_watched(const CallCatalog::Entry& call, const TracerContext& context) {
  return (call.is_essential() && context.settings.is_limited()) ||
         (context.checker != nullptr && LaunchChecker::is_about(call)) ||
         call.name == "cudaDeviceReset" || call.name.starts_with("cuProfilerSt") ||
         WaitLog::is_about(call) || RefusalLog::is_about(call) ||
         Switches::extra_for(call.name) != Switches::Extra::kNothing;
}

}  // namespace

// What is called back, with no way to pass the tracer.
struct Tracer::Callbacks {
  static std::uint64_t now() { return static_cast<std::uint64_t>(cupti_clock.now() + kCuptiEpoch); }

  static void buffer_wanted(std::uint8_t** data, std::size_t* size, std::size_t* most_records) {
    *data = nullptr;
    *most_records = 0;
    guarded([&] {
      Tracer* tracer = active;
      if (tracer == nullptr) {
        *data = static_cast<std::uint8_t*>(std::calloc(Buffer::kSize, 1));  // nobody will read it
        return;
      }
      // Refusing can crash CUPTI before 12.9, which is worse than passing the limit.
      const bool must_lend = tracer->cupti_.version < CudaVersion{.major = 12, .minor = 9};
      const Borrower borrower =
          tracer->has_per_thread_buffers_ ? Borrower{thread_handle(), thread_id()} : Borrower{};
      if (const Buffer* buffer = tracer->pool_.lend(borrower, must_lend)) *data = buffer->data();
      if (tracer->runs_short()) tracer->context_.short_of_buffers.notify();
    });
    *size = *data == nullptr ? 0 : Buffer::kSize;
  }

  static void buffer_returned(void* /*context*/, std::uint32_t /*stream*/, std::uint8_t* data,
                              std::size_t /*size*/, std::size_t valid_size) {
    if (Tracer* tracer = active) guarded([&] { tracer->on_buffer_returned(data, valid_size); });
  }

  static void event(void* /*user*/, Domain domain, std::uint32_t id, const void* data) {
    Tracer* tracer = active;
    if (tracer == nullptr) return;
    guarded([&] {
      if (domain == Domain::kResource) {
        tracer->on_resource(id, *static_cast<const cupti::ResourceData*>(data));
      } else if (domain == Domain::kState) {
        const auto& state = *static_cast<const cupti::StateData*>(data);
        tracer->report("cupti-error",
                       concat("CUPTI failed and stopped tracing (",
                              state.message != nullptr ? state.message : "no reason given",
                              "), so later work is missing. Try another CUPTI with --cupti."));
      } else {
        tracer->on_call(domain, id, *static_cast<const cupti::CallbackData*>(data));
      }
    });
  }

  static void other_client_refused(std::string message) {
    if (Tracer* tracer = active) tracer->report("other-profiler", std::move(message));
  }
};

Tracer& Tracer::start(const TracerContext& context) {
  const CaptureSettings& settings = context.settings;
  const CudaVersion driver = cuda::driver_version();
  cupti::Subscriber subscriber = nullptr;
  // Subscribing comes first: it is how CUPTI says that someone else is using it.
  cupti::Functions cupti = load_cupti(
      settings.cupti_path,
      {.driver = driver, .oldest_gpu = settings.oldest_gpu, .newest_gpu = settings.newest_gpu},
      [&](const cupti::Functions& candidate) {
        return candidate.subscribe(&subscriber, Callbacks::event, nullptr);
      });
  cupti_clock = settings.clock;
  auto* tracer = new Tracer(context, std::move(cupti), subscriber);
  tracer->driver_version_ = driver;
  active = tracer;
  tracer->configure();
  tracer->switch_callbacks(true);
  shut_out_other_clients(tracer->cupti_, Callbacks::other_client_refused);
  return *tracer;
}

void Tracer::abandon() {
  active = nullptr;
  TorchOperators::abandon();
  TensorLog::abandon();
}

Tracer::Tracer(const TracerContext& context, cupti::Functions cupti, cupti::Subscriber subscriber)
    : context_(context),
      cupti_(std::move(cupti)),
      subscriber_(subscriber),
      calls_(cupti_, context.settings.calls),
      pool_(context.settings.buffer_mib * (std::size_t{1} << 20) / Buffer::kSize),
      stacks_(context.settings, context.window),
      translator_(context.outbox, context.window, calls_, context.settings.clock, cupti_.version,
                  std::bind_front(&StackLog::stack_of_call, &stacks_)),
      reader_(cupti_, translator_),
      switches_(cupti_, calls_, context.settings, std::bind_front(&Tracer::report, this)),
      waits_(cupti_, context.window, context.settings.clock),
      interests_(calls_.entries().size()) {
  for (std::size_t index = 0; index < interests_.size(); ++index) {
    const CallCatalog::Entry& call = calls_.entries()[index];
    Interest& interest = interests_[index];
    interest.takes_stack = stacks_.is_about(call);
    interest.wants_more = is_watched(call, context_);
    interest.may_be_skipped = call.kind == CallKind::kKernelLaunch && interest.takes_stack &&
                              !interest.wants_more && stacks_.may_skip_launches();
  }
}

void Tracer::prepare_buffers() {
  pool_.replenish();
  stacks_.prepare();
}

void Tracer::configure() {
  const auto require = [this](Result result) {
    if (result == Result::kSuccess) return;
    throw Error(concat(cupti_.path, " cannot trace here: ", cupti_.describe(result)),
                "Name another CUPTI with --cupti PATH.");
  };
  const auto switch_on = [this](cupti::Attribute attribute) {
    std::uint8_t yes = 1;
    std::size_t size = sizeof yes;
    return cupti_.set_attribute(attribute, &size, &yes) == Result::kSuccess;
  };
  switch_on(cupti::Attribute::kZeroedBuffers);
  // In device memory, the times of kernels that finished before a GPU fault would be lost with it.
  switch_on(cupti::Attribute::kTimesInHostMemory);
  // For OS thread ids CUPTI makes a system call with every record. Where each thread has buffers of
  // its own, one call per buffer tells us the same.
  has_per_thread_buffers_ = switch_on(cupti::Attribute::kPerThreadBuffers);
  if (!has_per_thread_buffers_) cupti_.set_thread_id_type(cupti::kSystemThreadIds);
  require(cupti_.register_clock(Callbacks::now));
  require(cupti_.register_buffers(Callbacks::buffer_wanted, Callbacks::buffer_returned));

  switches_.start_descriptions();
}

void Tracer::switch_callbacks(bool on) {
  const auto set = [&](Domain domain, std::uint32_t id) {
    cupti_.enable_callback(on ? 1 : 0, subscriber_, domain, id);
  };
  for (const std::uint32_t id : {cupti::kContextCreated, cupti::kContextEnding,
                                 cupti::kGraphNodeCreated, cupti::kGraphNodeCloned}) {
    set(Domain::kResource, id);
  }
  set(Domain::kState, cupti::kFatalError);
  for (std::size_t index = 0; index < interests_.size(); ++index) {
    if (interests_[index].takes_stack || interests_[index].wants_more)
      set(calls_.entries()[index].domain, calls_.entries()[index].id);
  }
}

void Tracer::switch_launch_callbacks(bool on) {
  has_skipped_launches_ = true;
  for (std::size_t index = 0; index < interests_.size(); ++index) {
    const CallCatalog::Entry& call = calls_.entries()[index];
    if (interests_[index].may_be_skipped)
      cupti_.enable_callback(on ? 1 : 0, subscriber_, call.domain, call.id);
  }
}

// Between the ranges of a window events stay on, and the translator drops them.
void Tracer::follow_window() {
  if (context_.window.is_about_to_open(cupti_clock.now(), kLead)) switches_.start_events();
}

void Tracer::stop_events() {
  if (switches_.has_stopped()) return;
  switches_.stop_events();
  switch_callbacks(false);
  stacks_.stop();
}

void Tracer::on_call(Domain domain, std::uint32_t id, const cupti::CallbackData& call) {
  const std::uint32_t index = CallCatalog::index_of(domain, id);
  if (index == kNone) return;
  const CallCatalog::Entry& entry = calls_.entries()[index];
  Interest& interest = interests_[index];
  const bool rests = context_.settings.standby && !context_.window.is_in_range();
  if (interest.takes_stack && !(rests && launches_kernels(entry.kind)) &&
      (call.site == cupti::kApiEnter || stacks_.wants_exits()))
    stacks_.on_call(entry, call);
  if (interest.may_be_skipped)
    storm_.on_launch(call, [this](bool on) { switch_launch_callbacks(on); });
  if (interest.wants_more) on_watched_call(entry, interest, call);
}

void Tracer::on_watched_call(const CallCatalog::Entry& entry, Interest& interest,
                             const cupti::CallbackData& call) {
  if (WaitLog::is_about(entry)) waits_.on_call(entry, call);
  if (context_.checker != nullptr && LaunchChecker::is_about(entry))
    context_.checker->on_call(entry, call);
  if (RefusalLog::is_about(entry) && RefusalLog::is_refusal(call)) on_refusal(entry, call);
  if (call.site != cupti::kApiEnter) return;
  // The callback stays on although it has done its job. Switched off between a call's entry and
  // its exit, CUPTI takes all later calls on that thread for nested ones and stops recording them.
  if (!interest.was_called.load(std::memory_order_relaxed)) {
    switches_.want(Switches::extra_for(entry.name));
    interest.was_called = true;
  }

  Window& window = context_.window;
  if (entry.is_essential() && context_.settings.is_limited()) {
    follow_window();
    window.note_call(call.correlation, cupti_clock.now(), issues_work(entry.kind));
    if (entry.marks_capture() && entry.domain == Domain::kDriver) on_capture(entry);
  }
  if (entry.name == "cudaDeviceReset") {
    cupti_.flush(0);
  } else if (window.is_about(kProfilerRange) && entry.name.starts_with("cuProfilerSt")) {
    const bool starts = entry.name == "cuProfilerStart";
    if (profiler_started_.exchange(starts) == starts) return;  // these calls do not nest
    starts ? window.range_opened(cupti_clock.now()) : window.range_closed(cupti_clock.now());
    follow_window();
  }
}

// A program in C++ may well abort next, and that would lose the one thing that explains it.
void Tracer::on_refusal(const CallCatalog::Entry& entry, const cupti::CallbackData& call) {
  constexpr Time kTimeBetweenSaves = kSecond;
  refusals_.add(entry, call, stacks_.stack_of_call(call.correlation));
  const Time now = cupti_clock.now();
  if (stacks_.has_python() || now - last_saved_refusal_.exchange(now) <= kTimeBetweenSaves) return;
  context_.save();
  last_saved_refusal_ = cupti_clock.now();
}

// Graphs are usually captured before the window opens, when CUPTI records no calls yet.
void Tracer::on_capture(const CallCatalog::Entry& call) {
  const Time now = cupti_clock.now();
  context_.window.note_capture(call.kind == CallKind::kBeginCapture, now);
  if (!call.is_recorded) return;
  const std::lock_guard lock(inbox_mutex_);
  captures_.push_back({.name = call.name, .time = now, .tid = thread_id()});
}

void Tracer::on_resource(std::uint32_t id, const cupti::ResourceData& resource) {
  if (id == cupti::kContextCreated) {
    waits_.add_context(resource.context);
    if (has_context_.exchange(true)) switches_.want(Switches::Extra::kPeerCopies);
  } else if (id == cupti::kContextEnding) {
    waits_.remove_context(resource.context);
  } else {
    on_graph_node(id, *static_cast<const cupti::GraphData*>(resource.descriptor));
  }
}

void Tracer::on_graph_node(std::uint32_t id, const cupti::GraphData& graph) {
  NodeBirth birth{.node = {.time = cupti_clock.now()}, .tid = thread_id()};
  if (context_.settings.graphs == GraphDetail::kWhole ||
      cupti_.get_graph_node_id(graph.node, &birth.node.id) != Result::kSuccess) {
    return;
  }
  if (id == cupti::kGraphNodeCloned) {
    cupti_.get_graph_node_id(graph.original_node, &birth.node.copy_of);
  } else {
    birth.node.stack = stacks_.stack_of_new_graph_node();
  }
  const std::lock_guard lock(inbox_mutex_);
  if (!nodes_.empty() && nodes_.back().node.id == birth.node.id) {
    nodes_.back() = birth;  // a clone is first announced as a new node
  } else if (nodes_.size() < kMaxPendingNodes) {
    nodes_.push_back(birth);
  } else {
    ++dropped_by_us_;
  }
}

// The program's launches can wait on this callback, so the reading is left to our own thread.
void Tracer::on_buffer_returned(std::uint8_t* data, std::size_t valid_size) {
  pool_.mark_returned(data, valid_size);

  // Where we may not refuse buffers, this is what bounds them when our thread is stuck on a disk.
  const std::unique_lock lock(early_reading_, std::try_to_lock);
  while (lock && (discards_ || pool_.is_overdrawn())) {
    std::unique_ptr<Buffer> oldest = pool_.next_returned();
    if (!oldest) break;
    dropped_by_us_ += reader_.count_unread(*oldest);
  }
}

bool Tracer::read_one_returned() {
  std::unique_ptr<Buffer> buffer = pool_.next_returned();
  if (!buffer) return false;
  reader_.read_returned(*buffer);
  pool_.recycle(std::move(buffer));
  return true;
}

void Tracer::report(std::string id, std::string text) {
  const std::lock_guard lock(inbox_mutex_);
  if (std::ranges::find(messages_, text, &Message::text) != messages_.end()) return;
  messages_.push_back({std::move(id), std::move(text)});
}

void Tracer::flush(bool forced) {
  // For __managed__ variables, which no call allocates.
  if (translator_.saw_managed_memory()) switches_.want(Switches::Extra::kMigration);
  cupti_.flush(forced ? cupti::kFlushForced : 0);
  std::size_t dropped = 0;
  cupti_.take_dropped_count(nullptr, 0, &dropped);
  dropped_by_cupti_ += dropped;
}

void Tracer::collect(bool is_last) {
  {
    const std::lock_guard lock(early_reading_);
    for (Buffer* buffer : pool_.lent()) reader_.read_early(*buffer, cupti_clock.now());
  }

  std::unique_lock lock(inbox_mutex_);
  const std::vector<NodeBirth> nodes = std::exchange(nodes_, {});
  const std::vector<Capture> captures = std::exchange(captures_, {});
  const std::vector<Message> messages = std::exchange(messages_, {});
  lock.unlock();

  Outbox& outbox = context_.outbox;
  waits_.drain(outbox);
  refusals_.drain(outbox);
  for (Pause pause : context_.window.take_pauses()) {
    pause.thread = outbox.known_thread(process_id());
    outbox.rows().pauses.push_back(pause);
  }
  for (NodeBirth birth : nodes) {
    birth.node.thread = outbox.known_thread(birth.tid);
    outbox.rows().graph_nodes.push_back(birth.node);
  }
  for (const Capture& call : captures) {
    outbox.rows().calls.push_back({.start = call.time,
                                   .end = call.time,
                                   .thread = outbox.known_thread(call.tid),
                                   .name = outbox.string(call.name)});
  }
  if (has_skipped_launches_.exchange(false)) outbox.add_property(property::kLaunchStacks, "first");
  stacks_.drain(outbox, is_last);  // after all that refers to stacks
  for (const Message& message : messages) outbox.add_notice(message.id, message.text);
  outbox.count_dropped(dropped_by_us_.exchange(0));
  if (dropped_by_cupti_ > 0) {
    outbox.add_notice(
        "dropped-records",
        concat("CUPTI dropped {count} records because its ", context_.settings.buffer_mib,
               " MiB of buffers were full. Allow more with --buffer-mib."),
        std::exchange(dropped_by_cupti_, 0));
  }
}

}  // namespace warptrace
