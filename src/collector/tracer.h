#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <mutex>
#include <string>
#include <vector>

#include "base/system.h"
#include "collector/buffer_pool.h"
#include "collector/buffer_reader.h"
#include "collector/call_catalog.h"
#include "collector/launch_checker.h"
#include "collector/memory/refusal_log.h"
#include "collector/stacks/launch_storm.h"
#include "collector/stacks/stack_log.h"
#include "collector/switches.h"
#include "collector/translator.h"
#include "collector/wait_log.h"
#include "nvidia/cupti.h"

namespace warptrace {

// What the tracer shares with the rest of the collector.
struct TracerContext {
  const CaptureSettings& settings;
  Window& window;
  Outbox& outbox;
  Wakeup& short_of_buffers;
  LaunchChecker* checker;      // null unless launches are to be checked
  std::function<void()> save;  // has all that is finished written, and waits a little for that
};

// Drives CUPTI: sets it up, answers its callbacks and flushes it. There is one per
// process and it is never destroyed, since CUPTI calls back until the very end.
class Tracer {
 public:
  // Loads CUPTI and starts. Throws Error or CuptiInUse.
  static Tracer& start(const TracerContext& context);

  // In a forked child, where the parent's locks and threads are unusable.
  static void abandon();

  const cupti::Functions& cupti() const { return cupti_; }
  CudaVersion driver_version() const { return driver_version_; }

  // Starts on events if the window is about to open. For the program's threads, between their
  // CUDA calls: ours would wait for as long as one of them is inside the driver.
  void follow_window();

  // Every thread gets a buffer of its own, so short-lived threads call for an early flush.
  bool runs_short() const { return pool_.is_running_short(); }

  // The rest is for the collector's thread.

  void prepare_buffers();

  // Has CUPTI finish what it can. `forced` also takes what is unfinished, without its times.
  void flush(bool forced);

  // Reads one of the buffers that CUPTI has returned. False if there is none.
  bool read_one_returned();

  // Adds all else that is not yet in the outbox.
  void collect(bool is_last);
  void describe_devices() { translator_.describe_devices(); }

  // Under --standby, until the window opens again.
  void rest_events() { switches_.rest_events(); }

  // For good. What is under way still arrives.
  void stop_events();

  // For when nobody will read buffers any more.
  void discard_from_now_on() { discards_ = true; }

 private:
  struct Callbacks;
  struct NodeBirth {
    GraphNode node;
    std::uint32_t tid = 0;
  };
  struct Capture {
    std::string_view name;
    Time time = 0;
    std::uint32_t tid = 0;
  };
  // What a call's callback has to do. Most come with every launch, so this is settled beforehand.
  struct Interest {
    bool takes_stack = false;
    bool wants_more = false;
    bool may_be_skipped = false;
    std::atomic<bool> was_called = false;
  };
  struct Message {
    std::string id;
    std::string text;
  };

  Tracer(const TracerContext& context, cupti::Functions cupti, cupti::Subscriber subscriber);

  void configure();
  void switch_callbacks(bool on);
  void switch_launch_callbacks(bool on);

  void on_call(cupti::Domain domain, std::uint32_t id, const cupti::CallbackData& call);
  void on_watched_call(const CallCatalog::Entry& entry, Interest& interest,
                       const cupti::CallbackData& call);
  void on_refusal(const CallCatalog::Entry& entry, const cupti::CallbackData& call);
  void on_capture(const CallCatalog::Entry& call);
  void on_resource(std::uint32_t id, const cupti::ResourceData& resource);
  void on_graph_node(std::uint32_t id, const cupti::GraphData& graph);
  void on_buffer_returned(std::uint8_t* data, std::size_t valid_size);
  void report(std::string id, std::string text);

  TracerContext context_;
  const cupti::Functions cupti_;
  cupti::Subscriber subscriber_;
  CudaVersion driver_version_;
  CallCatalog calls_;
  BufferPool pool_;
  StackLog stacks_;
  Translator translator_;
  BufferReader reader_;
  Switches switches_;
  WaitLog waits_;
  RefusalLog refusals_{context_.settings.clock};
  std::atomic<Time> last_saved_refusal_ = -kForever;
  LaunchStorm storm_{context_.settings.clock};
  std::atomic<bool> has_skipped_launches_ = false;
  std::vector<Interest> interests_;  // beside the catalog's entries

  bool has_per_thread_buffers_ = false;
  std::atomic<bool> discards_ = false;
  std::atomic<bool> has_context_ = false;
  std::atomic<bool> profiler_started_ = false;
  std::uint64_t dropped_by_cupti_ = 0;
  std::atomic<std::uint64_t> dropped_by_us_ = 0;
  std::mutex early_reading_;  // while it is held, no lent buffer may be recycled

  std::mutex inbox_mutex_;  // for what the program's threads leave for collect()
  std::vector<NodeBirth> nodes_;
  std::vector<Capture> captures_;
  std::vector<Message> messages_;
};

}  // namespace warptrace
