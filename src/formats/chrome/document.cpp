#include "formats/chrome/document.h"

#include <algorithm>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>
#include <utility>

#include "base/error.h"
#include "base/text.h"

namespace warptrace {
namespace {

constexpr std::size_t kLargestValue = std::size_t{64} << 20;

// Text with the padding that JsonCursor needs.
class PaddedText {
 public:
  std::string_view view() const { return {bytes_.data(), size_}; }

  // Returns the part that was added, whose content is arbitrary.
  std::span<char> resize(std::size_t size) {
    const std::size_t had = std::min(std::exchange(size_, size), size);
    bytes_.resize(std::max(bytes_.size(), size + JsonCursor::kPadding));
    std::fill_n(&bytes_[size], JsonCursor::kPadding, '\0');
    return {&bytes_[had], size - had};
  }

  void append(std::string_view more) { more.copy(resize(size_ + more.size()).data(), more.size()); }

  void remove_prefix(std::size_t count) {
    bytes_.erase(0, count);
    resize(size_ - count);
  }

 private:
  std::string bytes_ = std::string(JsonCursor::kPadding, '\0');
  std::size_t size_ = 0;
};

// Follows the structure of the file, piece by piece.
class Document {
 public:
  explicit Document(ChromeHandler& handler) : handler_(handler) {}

  // `guess` is the piece parsed as if it started between two events, if that has been tried.
  void add(std::string_view piece, const EventRun* guess) {
    if (guess != nullptr && place_ == Place::kEvents && pending_.view().empty()) {
      piece.remove_prefix(accept(*guess));
    }
    pending_.append(piece);
    // Trying again only when there is twice as much keeps a long value from being quadratic.
    if (pending_.view().size() >= std::min(retry_size_, kLargestValue)) advance(false);
    if (pending_.view().size() < kLargestValue) return;
    throw Error(
        concat("it has a JSON value of over ", kLargestValue >> 20, " MiB, as no trace has"),
        "Check that it is the file that the profiler wrote.");
  }

  DocumentSummary finish() {
    advance(true);
    summary_.is_cut = place_ != Place::kOutside;
    return summary_;
  }

 private:
  enum class Place { kOutside, kKeys, kEvents };

  std::size_t accept(const EventRun& run) {
    handler_.on_events(run.events);
    summary_.repairs += run.repairs;
    summary_.has_events |= !run.events.empty();
    if (run.stop == EventRun::Stop::kEndOfList) {
      place_ = is_bare_list_ ? Place::kOutside : Place::kKeys;
    }
    return run.consumed;
  }

  void advance(bool is_last) {
    std::string_view rest = pending_.view();
    for (std::size_t used = 1; used > 0; rest.remove_prefix(used)) {
      if (place_ == Place::kEvents) {
        run_.parse(rest, is_last);
        used = accept(run_);
      } else {
        used = place_ == Place::kKeys ? read_key(rest, is_last) : open(rest);
      }
    }
    pending_.remove_prefix(pending_.view().size() - rest.size());
    retry_size_ = 2 * rest.size();
  }

  // These return how much of the text they used up; 0 if they need more.

  std::size_t open(std::string_view text) {
    const std::size_t at = text.find_first_of("[{");
    if (at == std::string_view::npos) return text.size();
    if (summary_.has_events) {
      throw Error("it holds several JSON documents, one after the other",
                  "Give each trace as a file of its own.");
    }
    is_bare_list_ = text[at] == '[';
    place_ = is_bare_list_ ? Place::kEvents : Place::kKeys;
    return at + 1;
  }

  std::size_t read_key(std::string_view text, bool is_last) {
    JsonStrings strings;
    JsonCursor json(text, strings);
    const auto used = [&] { return static_cast<std::size_t>(json.position() - text.data()); };
    if (json.take('}')) {
      if (!is_recovering_) place_ = Place::kOutside;
      return used();
    }
    if (json.take(',') || json.is_at_end()) return used();
    const char* start = json.position();
    for (const auto quotes : {JsonCursor::Quotes::kStrict, JsonCursor::Quotes::kGuess}) {
      json.restart(start, quotes);
      const std::string_view key = json.key();
      if (key == "traceEvents" && json.take('[')) {
        place_ = Place::kEvents;
        summary_.has_events = true;
        is_recovering_ = false;
        return used();
      }
      const std::string_view value = json.has_failed() ? "" : json.value();
      const char next = json.peek();
      if (!json.has_failed() && (next == ',' || next == '}' || (is_last && json.is_at_end()))) {
        // A guess that swallows the events is wrong.
        if (quotes == JsonCursor::Quotes::kGuess && contains(value, kEventsKey)) break;
        summary_.repairs += json.repairs;
        if (!json.is_at_end()) handler_.on_metadata(key, value);
        return used();
      }
      if (json.is_at_end() && !is_last) return 0;
      if (json.is_at_end() && !trim(text).ends_with("\n}")) return text.size();  // cut
    }
    return skip_broken_metadata(text, is_last);
  }

  // Goes on at the next key that matters.
  std::size_t skip_broken_metadata(std::string_view text, bool is_last) {
    std::size_t next = std::string_view::npos;
    const std::size_t from = text.find('"') + 1;
    for (const std::string_view key :
         {kEventsKey, std::string_view("\"baseTimeNanoseconds\""),
          std::string_view("\"distributedInfo\""), std::string_view("\"deviceProperties\"")}) {
      next = std::min(next, text.substr(0, next).find(key, from));
    }
    if (next == std::string_view::npos && !is_last) return 0;
    constexpr std::uint64_t kMaxLost = 100;  // each costs a search of all that is pending
    if (++summary_.repairs.lost_metadata > kMaxLost) {
      throw Error("it starts as JSON, but hardly any of it can be read", "Export the trace again.");
    }
    // A stray bracket may have ended the list early.
    const std::string_view skipped = text.substr(0, next);
    for (std::size_t at = 0; (at = skipped.find("\"ph\"", at + 1)) != std::string_view::npos;)
      ++summary_.repairs.lost_events;
    is_recovering_ = !summary_.has_events;  // we cannot tell how deep we are
    if (next != std::string_view::npos) return next;
    if (trim(text).ends_with('}')) place_ = Place::kOutside;
    return text.size();
  }

  static constexpr std::string_view kEventsKey = "\"traceEvents\"";

  ChromeHandler& handler_;
  DocumentSummary summary_;
  Place place_ = Place::kOutside;
  bool is_bare_list_ = false;
  bool is_recovering_ = false;
  PaddedText pending_;
  std::size_t retry_size_ = 0;
  EventRun run_;
};

// Each thread reads a piece that seems to start at an event, parses it on that assumption, and then
// waits for its turn to hand it to the Document, which knows whether the assumption held.
class Pipeline {
 public:
  Pipeline(ByteStream& bytes, Document& document, std::size_t piece_size)
      : bytes_(bytes), document_(document), piece_size_(piece_size) {}

  void run() {
    constexpr unsigned kMaxThreads = 4;  // beyond that, the part that is in order takes longest
    const std::size_t start = bytes_.peek(2 * piece_size_).size();
    const bool is_small = start < 2 * piece_size_;
    piece_size_ = std::min(piece_size_, start);
    const unsigned threads =
        is_small ? 1 : std::min(std::thread::hardware_concurrency(), kMaxThreads);
    {
      std::vector<std::jthread> helpers;
      for (unsigned count = 1; count < threads; ++count) helpers.emplace_back([this] { work(); });
      work();
    }
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  void work() {
    try {
      PaddedText piece;
      EventRun guess;
      while (const std::optional<std::uint64_t> number = read_piece(piece)) {
        const bool has_guess = *number > 0 && try_parse(piece.view(), guess);
        std::unique_lock lock(order_);
        turn_changed_.wait(lock, [&] { return turn_ == *number || failure_; });
        if (failure_) return;
        document_.add(piece.view(), has_guess ? &guess : nullptr);
        ++turn_;
        lock.unlock();
        turn_changed_.notify_all();
      }
    } catch (...) {
      const std::lock_guard lock(order_);
      if (!failure_) failure_ = std::current_exception();
      turn_changed_.notify_all();
    }
  }

  // If the failure is real, the Document will meet it again.
  static bool try_parse(std::string_view piece, EventRun& run) {
    try {
      run.parse(piece, false);
      return true;
    } catch (const Error&) {
      return false;
    }
  }

  std::optional<std::uint64_t> read_piece(PaddedText& piece) {
    const std::lock_guard lock(reading_);
    piece.resize(0);
    piece.append(tail_);
    const std::size_t count = bytes_.read(piece.resize(tail_.size() + piece_size_));
    piece.resize(tail_.size() + count);
    if (piece.view().empty()) return std::nullopt;
    const std::size_t end = count == 0 ? std::string_view::npos : guess_last_event(piece.view());
    tail_ = piece.view().substr(std::min(end, piece.view().size()));
    piece.resize(piece.view().size() - tail_.size());
    return pieces_++;
  }

  ByteStream& bytes_;
  Document& document_;
  std::size_t piece_size_;

  std::mutex reading_;
  std::string tail_;
  std::uint64_t pieces_ = 0;

  std::mutex order_;
  std::condition_variable turn_changed_;
  std::uint64_t turn_ = 0;
  std::exception_ptr failure_;
};

}  // namespace

DocumentSummary read_chrome_document(ByteStream& bytes, ChromeHandler& handler,
                                     std::size_t piece_size) {
  Document document(handler);
  Pipeline(bytes, document, piece_size).run();
  return document.finish();
}

}  // namespace warptrace
