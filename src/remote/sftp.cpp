// Version 3 of the protocol, which is OpenSSH's: draft-ietf-secsh-filexfer-02.
#include "remote/sftp.h"

#include "base/error.h"
#include "base/system.h"
#include "base/text.h"
#include "trace/bytes.h"

namespace warptrace {
namespace {

enum class Type : std::uint8_t {
  kInit = 1,
  kOpen = 3,
  kClose = 4,
  kWrite = 6,
  kRemove = 13,
  kMakeFolder = 14,
  kRename = 18,
  kStatus = 101,
  kHandle = 102,
  kExtended = 200,
};

constexpr std::uint32_t kVersion = 3;
constexpr std::uint32_t kWriteCreateTruncate = 0x1A;
constexpr std::uint32_t kHasPermissions = 4;
constexpr std::size_t kPiece = 32 << 10;
constexpr std::size_t kMaxInFlight = 64;
constexpr std::size_t kLargestReply = 256 << 10;

std::string number(std::uint64_t value, int bytes = 4) {
  std::string out;
  while (bytes-- > 0) out += static_cast<char>(value >> 8 * bytes);
  return out;
}

std::string sized(std::string_view text) { return concat(number(text.size()), text); }

std::uint32_t take_number(ByteReader& in) {
  std::uint32_t value = 0;
  for (const char byte : in.bytes(4)) value = value << 8 | static_cast<unsigned char>(byte);
  return value;
}

class Client {
 public:
  explicit Client(Transport& server) : server_(server) {
    server_.program().write(sized(static_cast<char>(Type::kInit) + number(kVersion)));
    // The server is started by the login shell, whose profile may print first.
    const std::string version = "\x02" + number(kVersion);
    std::size_t at = 0;
    while ((at = unread_.find(version, 4)) == std::string::npos) read_more();
    unread_.erase(0, at - 4);
    next_packet();
  }

  void ask(Type type, const std::string& body) {
    server_.program().write(sized(concat(static_cast<char>(type), number(0), body)));
  }

  // Replies come in the order of the requests. Returns a handle, if it is one.
  std::string expect_success(std::string_view action) {
    const std::string packet = next_packet();
    ByteReader in(packet);
    const auto type = static_cast<Type>(in.bytes(5).front());
    if (type == Type::kHandle) return std::string(in.bytes(take_number(in)));
    if (type == Type::kStatus && take_number(in) == 0) return {};
    throw Error(concat("cannot ", action, ": ", in.bytes(take_number(in))),
                "Check that the disk of the user's profile has room, and can be written.");
  }

  void try_to(Type type, const std::string& body) {
    ask(type, body);
    next_packet();
  }

 private:
  void read_more() {
    const std::optional<std::string> bytes = server_.read(kForever);
    if (!bytes || unread_.size() > kLargestReply) {
      throw Error(concat("its SFTP server does not answer (", server_.stderr_tail(), ")"),
                  "Check that its sshd_config has the line: Subsystem sftp sftp-server.exe");
    }
    unread_ += *bytes;
  }

  std::string take(std::size_t count) {
    while (unread_.size() < count) read_more();
    std::string taken = unread_.substr(0, count);
    unread_.erase(0, count);
    return taken;
  }

  std::string next_packet() {
    const std::string length = take(4);
    ByteReader in(length);
    return take(take_number(in));
  }

  Transport& server_;
  std::string unread_;
};

void write_file(Client& client, const std::string& path, std::string_view content) {
  const std::string action = "write " + path;
  client.ask(Type::kOpen,
             sized(path) + number(kWriteCreateTruncate) + number(kHasPermissions) + number(0700));
  const std::string handle = sized(client.expect_success(action));
  std::size_t in_flight = 0;
  for (std::size_t at = 0; at < content.size() || in_flight > 0;) {
    if (at < content.size() && in_flight < kMaxInFlight) {
      client.ask(Type::kWrite, handle + number(at, 8) + sized(content.substr(at, kPiece)));
      at += kPiece;
      ++in_flight;
    } else {
      client.expect_success(action);
      --in_flight;
    }
  }
  client.ask(Type::kClose, handle);
  client.expect_success(action);
}

}  // namespace

void store_over_sftp(Transport& server, const std::string& path, std::string_view content) {
  Client client(server);
  // No attributes, so that Windows lets a folder inherit the profile's own access rules.
  for (std::size_t end = path.find('/'); end != std::string::npos; end = path.find('/', end + 1))
    client.try_to(Type::kMakeFolder, sized(path.substr(0, end)) + number(0));
  const std::string partial = concat(path, ".", wall_time());
  try {
    write_file(client, partial, content);
  } catch (const Error&) {
    client.ask(Type::kRemove, sized(partial));
    throw;
  }
  // Another run may be doing the same, so the name is never without a file. The first replaces a
  // damaged one, unless that is in use; the second is for servers that lack the first.
  client.try_to(Type::kExtended, sized("posix-rename@openssh.com") + sized(partial) + sized(path));
  client.try_to(Type::kRename, sized(partial) + sized(path));
  client.try_to(Type::kRemove, sized(partial));
}

}  // namespace warptrace
