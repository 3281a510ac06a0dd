#include "collector/nvtx_hooks.h"

#include <span>
#include <string>
#include <string_view>

#include "base/unicode.h"
#include "collector/collector.h"
#include "collector/guard.h"
#include "collector/nvtx_payloads.h"

namespace warptrace {
namespace {

// Domains and registered strings are both handles to a string that RangeLog keeps.
using Handle = const std::string*;
using Attributes = const nvtx::EventAttributes*;

constexpr int kNotTracked = -2;  // what push and pop return when no tool is attached

using Payloads = std::span<const nvtx::Payload>;

Payloads payloads_at(const void* first, std::size_t count) {
  return {static_cast<const nvtx::Payload*>(first), first == nullptr ? 0 : count};
}

Payloads payloads_of(Payloads payloads) { return payloads; }
Payloads payloads_of(Attributes event) {
  const bool has_some = event != nullptr && event->size >= sizeof *event &&
                        event->payload_type == nvtx::kExtendedPayload;
  return has_some ? payloads_at(event->payload, event->payload_count) : Payloads();
}

// The text of an NVTX argument, for the length of the call.
class Text {
 public:
  Text(Handle /*domain*/, const char* text) : view_(text == nullptr ? "" : text) {}
  Text(Handle /*domain*/, const wchar_t* text) { convert(text); }
  Text(Handle domain, Payloads payloads) : view_(name_in_payloads(domain, payloads)) {}
  Text(Handle domain, Attributes event) {
    if (event == nullptr || event->size < sizeof *event) return;
    if (event->message == nullptr) {
      view_ = name_in_payloads(domain, payloads_of(event));
    } else if (event->message_type == nvtx::MessageType::kAscii) {
      view_ = static_cast<const char*>(event->message);
    } else if (event->message_type == nvtx::MessageType::kUnicode) {
      convert(static_cast<const wchar_t*>(event->message));
    } else if (event->message_type == nvtx::MessageType::kRegistered) {
      view_ = *static_cast<Handle>(event->message);
    }
  }
  Text(const Text&) = delete;
  Text& operator=(const Text&) = delete;
  ~Text() = default;

  std::string_view view() const { return view_; }

 private:
  void convert(const wchar_t* text) {
    if (text != nullptr) view_ = converted_ = to_utf8(text);
  }

  std::string converted_;
  std::string_view view_;
};

std::string_view domain_name(Handle domain) {
  return domain == nullptr ? std::string_view() : *domain;
}

// Asking the OS costs more than the rest of a push. After a fork there is a new log, and a new id.
std::uint32_t this_thread(const RangeLog& log) {
  thread_local std::pair<const RangeLog*, std::uint32_t> cached;
  if (cached.first != &log) cached = {&log, thread_id()};
  return cached.second;
}

template <class Result, class Body>
Result with_log(Result result, const Body& body) {
  guarded([&] {
    if (Collector* collector = Collector::instance()) result = body(collector->ranges());
  });
  return result;
}

template <class Name>
void mark_in(Handle domain, Name name) {
  with_log(false, [&](RangeLog& log) {
    log.mark(this_thread(log), {domain_name(domain), Text(domain, name).view()});
    return true;
  });
}

template <class Name>
std::uint64_t start_in(Handle domain, Name name) {
  return with_log(std::uint64_t{0}, [&](RangeLog& log) {
    return log.start(this_thread(log), {domain_name(domain), Text(domain, name).view()});
  });
}

void end_in(Handle /*domain*/, std::uint64_t id) {
  with_log(false, [&](RangeLog& log) {
    log.end(id);
    return true;
  });
}

template <class Name>
int push_in(Handle domain, Name name) {
  return with_log(kNotTracked, [&](RangeLog& log) {
    const Text text(domain, name);
    const int depth = log.push(this_thread(log), {domain_name(domain), text.view()});
    if constexpr (requires { payloads_of(name); }) {
      if (domain_name(domain) == kNcclDomain) {
        Collector::instance()->collectives().enter(this_thread(log), text.view(),
                                                   nccl_arguments_in(domain, payloads_of(name)));
      }
    }
    return depth;
  });
}

int pop_in(Handle domain) {
  return with_log(kNotTracked,
                  [&](RangeLog& log) { return log.pop(this_thread(log), domain_name(domain)); });
}

// NCCL knows a new communicator's id only as the function that makes it ends.
int pop_with_payloads(Handle domain, Payloads payloads) {
  with_log(false, [&](RangeLog& /*log*/) {
    if (domain_name(domain) == kNcclDomain)
      Collector::instance()->collectives().leave(nccl_arguments_in(domain, payloads));
    return true;
  });
  return pop_in(domain);
}

template <class Name>
Handle keep_in(Handle /*domain*/, Name name) {
  return with_log(Handle{}, [&](RangeLog& log) { return &log.keep(Text(nullptr, name).view()); });
}

template <class Name>
void name_thread(std::uint32_t tid, Name name) {
  with_log(false, [&](RangeLog& log) {
    log.name_thread(tid, Text(nullptr, name).view());
    return true;
  });
}

class Slots {
 public:
  Slots(const nvtx::Callbacks& callbacks, nvtx::Module module) {
    if (callbacks.get_slots(module, &slots_, &count_) == 0) count_ = 0;
  }

  template <class Id, class Function>
  void set(Id id, Function* function) const {
    const auto index = static_cast<unsigned>(id);
    if (index < count_ && slots_[index] != nullptr) {
      *slots_[index] = reinterpret_cast<nvtx::Function>(function);
    }
  }

 private:
  nvtx::Function** slots_ = nullptr;
  unsigned count_ = 0;
};

// The functions of the default domain, for one way of passing a name.
template <class Name>
void attach_named(const Slots& slots, nvtx::Core mark, nvtx::Core start, nvtx::Core push) {
  slots.set(mark, +[](Name name) { mark_in(nullptr, name); });
  slots.set(start, +[](Name name) { return start_in(nullptr, name); });
  slots.set(push, +[](Name name) { return push_in(nullptr, name); });
}

void attach_core(const Slots& slots) {
  using enum nvtx::Core;
  attach_named<Attributes>(slots, kMarkEx, kRangeStartEx, kRangePushEx);
  attach_named<const char*>(slots, kMarkA, kRangeStartA, kRangePushA);
  attach_named<const wchar_t*>(slots, kMarkW, kRangeStartW, kRangePushW);
  slots.set(kRangeEnd, +[](std::uint64_t id) { end_in(nullptr, id); });
  slots.set(kRangePop, +[] { return pop_in(nullptr); });
  slots.set(kNameThreadA, &name_thread<const char*>);
  slots.set(kNameThreadW, &name_thread<const wchar_t*>);
}

void attach_domains(const Slots& slots) {
  using enum nvtx::Core2;
  slots.set(kMarkEx, &mark_in<Attributes>);
  slots.set(kRangeStartEx, &start_in<Attributes>);
  slots.set(kRangeEnd, &end_in);
  slots.set(kRangePushEx, &push_in<Attributes>);
  slots.set(kRangePop, &pop_in);
  slots.set(kRegisterStringA, &keep_in<const char*>);
  slots.set(kRegisterStringW, &keep_in<const wchar_t*>);
  slots.set(kDomainCreateA, +[](const char* name) { return keep_in(nullptr, name); });
  slots.set(kDomainCreateW, +[](const wchar_t* name) { return keep_in(nullptr, name); });
}

std::uint64_t register_schema(Handle domain, const nvtx::Schema* schema) {
  std::uint64_t id = 0;
  if (schema != nullptr) guarded([&] { id = register_payload_schema(domain, *schema); });
  return id;
}

// For the calls that take an event as an array of payloads.
template <auto kCall>
auto with_payloads(Handle domain, const nvtx::Payload* first, std::size_t count) {
  return kCall(domain, payloads_at(first, count));
}

void attach_payloads(const nvtx::ExtensionSegment& segment) {
  const auto set = [&segment](nvtx::PayloadCall call, auto* function) {
    if (const auto index = static_cast<std::size_t>(call); index < segment.slot_count)
      segment.slots[index] = reinterpret_cast<nvtx::Function>(function);
  };
  using enum nvtx::PayloadCall;
  set(kRegisterSchema, &register_schema);
  set(kMark, &with_payloads<mark_in<Payloads>>);
  set(kRangePush, &with_payloads<push_in<Payloads>>);
  set(kRangeStart, &with_payloads<start_in<Payloads>>);
  set(kRangePop, &with_payloads<pop_with_payloads>);
  set(
      kRangeEnd, +[](Handle domain, std::uint64_t id, const nvtx::Payload*, std::size_t) {
        end_in(domain, id);
      });
  set(kDomainIsEnabled, +[](Handle) { return std::uint8_t{1}; });
}

}  // namespace

// NVTX makes the calls of the slots that we leave empty do nothing.
void attach_to_nvtx_extension(const nvtx::Extension& extension) {
  if (extension.module != nvtx::kPayloadModule || extension.compatibility >> 8 != 1 ||
      extension.size < sizeof extension || extension.segment_count == 0)
    return;
  learn_payload_types(extension.payload_types);
  attach_payloads(extension.segments[0]);
}

bool attach_to_nvtx(nvtx::GetExportTable get_table) {
  const auto* callbacks = static_cast<const nvtx::Callbacks*>(get_table(nvtx::kCallbacksTable));
  if (callbacks == nullptr || callbacks->size < sizeof *callbacks) return false;
  attach_core(Slots(*callbacks, nvtx::Module::kCore));
  attach_domains(Slots(*callbacks, nvtx::Module::kCore2));
  return true;
}

}  // namespace warptrace
