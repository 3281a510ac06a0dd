#include "library/interpreter.h"

#include "base/interruption.h"
#include "base/system.h"

namespace warptrace {
namespace {

constexpr const char* kCapsuleName = "arrow_array_stream";

Interpreter python_api;

// The thread may or may not hold the GIL, and is left as it was.
class WithoutGil {
 public:
  WithoutGil()
      : gil_(python_api.take_gil()),
        was_interrupted_(python_api.take_interrupt() != 0),
        thread_(python_api.save_thread()) {}
  WithoutGil(const WithoutGil&) = delete;
  WithoutGil& operator=(const WithoutGil&) = delete;
  ~WithoutGil() {
    python_api.restore_thread(thread_);
    if (was_interrupted_) python_api.set_interrupt();  // Python has yet to act on it
    python_api.return_gil(gil_);
  }

  bool was_interrupted() const { return was_interrupted_; }

 private:
  int gil_;
  bool was_interrupted_;
  void* thread_;
};

// A consumer moves the stream out, and leaves a released one.
struct ReleaseStream {
  void operator()(ArrowArrayStream* stream) const {
    if (stream->release != nullptr) stream->release(stream);
    delete stream;
  }
};

void destroy_capsule(void* capsule) {
  ReleaseStream()(
      static_cast<ArrowArrayStream*>(python_api.pointer_in_capsule(capsule, kCapsuleName)));
}

}  // namespace

void attach_interpreter(const Interpreter& interpreter) { python_api = interpreter; }

NextBatch polite_to_python(NextBatch next, std::uint32_t main_thread) {
  return [next = std::move(next), main_thread] {
    if (thread_id() != main_thread) return next();
    const WithoutGil scope;
    if (scope.was_interrupted()) throw Interrupted();
    return next();
  };
}

void* stream_capsule(std::vector<Column> columns, NextBatch next) {
  std::unique_ptr<ArrowArrayStream, ReleaseStream> stream(new ArrowArrayStream());
  *stream = make_arrow_stream(std::move(columns), std::move(next));
  void* capsule = python_api.new_capsule(stream.get(), kCapsuleName, destroy_capsule);
  if (capsule != nullptr) std::ignore = stream.release();
  return capsule;
}

}  // namespace warptrace
