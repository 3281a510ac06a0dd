#include "remote/transport.h"

#include <utility>

#include "base/system.h"
#include "base/terminal.h"
#include "base/text.h"
#include "base/waiting.h"

namespace warptrace {
namespace {

constexpr std::size_t kMaxKept = 16 << 10;  // of stderr, and of a line that does not end
constexpr std::size_t kMaxLastLines = 16;   // ssh's warning about a changed key is that long
constexpr Time kSilentLogin = 3 * kSecond;

// Windows's own programs may write UTF-16, in which ASCII is still legible without the zeros.
std::string without_zeros(std::string text) {
  std::erase(text, '\0');
  return text;
}

void keep_end(std::string& text) { text.erase(0, text.size() - std::min(text.size(), kMaxKept)); }

}  // namespace

Transport::Transport(std::unique_ptr<RunningProgram> program, std::string label)
    : label_(std::move(label)) {
  shared_->program = std::move(program);
  start_background_thread("stderr", [shared = shared_] {
    while (const auto bytes = shared->program->read(OutputPipe::kStderr, kForever)) {
      const std::lock_guard lock(shared->mutex);
      shared->errors += without_zeros(*bytes);
      keep_end(shared->errors);
    }
    const std::lock_guard lock(shared->mutex);
    shared->errors_have_ended = true;
    shared->changed.notify_all();
  });
}

std::optional<std::string> Transport::next_line() {
  for (;;) {
    if (const std::size_t end = unread_.find('\n'); end != std::string::npos) {
      const std::string line = without_zeros(unread_.substr(0, end));
      unread_.erase(0, end + 1);
      return std::string(trim(line));
    }
    keep_end(unread_);
    const std::optional<std::string> bytes = program().read(OutputPipe::kStdout, kSilentLogin);
    if (!bytes && unread_.empty()) return std::nullopt;
    if (bytes && bytes->empty()) show_why_we_wait();
    unread_ += bytes.value_or("\n");
  }
}

// Some logins print an address to visit, or ask for a touch of the key.
void Transport::show_why_we_wait() {
  const std::lock_guard lock(shared_->mutex);
  const std::string& errors = shared_->errors;
  const std::size_t known = errors.starts_with(shown_) ? shown_.size() : 0;
  for (const std::string_view line : split(std::string_view(errors).substr(known), '\n')) {
    if (!trim(line).empty()) tell_user(concat(label_, ": ", trim(line)));
  }
  shown_ = errors;
}

std::optional<std::string> Transport::read(Time timeout) {
  if (unread_.empty()) return program().read(OutputPipe::kStdout, timeout);
  return std::exchange(unread_, {});
}

std::string Transport::stderr_tail() {
  std::unique_lock lock(shared_->mutex);
  wait_until(shared_->changed, lock, kSecond, [this] { return shared_->errors_have_ended; });
  std::vector<std::string> lines;
  for (std::string_view line : split(shared_->errors, '\n')) {
    if (line.starts_with('@'))
      line.remove_prefix(std::min(line.find_first_not_of('@'), line.size()));
    if (line = trim(line); line.ends_with(" @")) line = trim(line.substr(0, line.size() - 1));
    if (!line.empty()) lines.emplace_back(line);
  }
  if (lines.size() > kMaxLastLines) lines.erase(lines.begin(), lines.end() - kMaxLastLines);
  std::string words = join(lines, " ");
  if (words.ends_with('.')) words.pop_back();
  return words;
}

std::string Transport::take_errors() {
  const std::lock_guard lock(shared_->mutex);
  return std::exchange(shared_->errors, {});
}

}  // namespace warptrace
