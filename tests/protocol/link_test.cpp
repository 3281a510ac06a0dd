#include "protocol/link.h"

#include <gmock/gmock.h>
#include <rapidcheck.h>

#include "base/system.h"
#include "base/waiting.h"
#include "protocol/jobs.h"

namespace warptrace {
namespace {

using testing::HasSubstr;
using testing::Optional;

constexpr Time kLongEnough = 60 * kSecond;
constexpr std::size_t kBacklog = std::size_t{16} << 20;

struct Pipe {
  std::mutex mutex;
  std::condition_variable changed;
  std::string bytes;
  bool is_closed = false;

  bool write(std::string_view more) {
    const std::lock_guard lock(mutex);
    bytes += more;
    changed.notify_all();
    return true;
  }

  std::optional<std::string> read(Time timeout) {
    std::unique_lock lock(mutex);
    wait_until(changed, lock, timeout, [this] { return is_closed || !bytes.empty(); });
    return bytes.empty() && is_closed ? std::nullopt : std::optional(std::exchange(bytes, {}));
  }

  void close() {
    const std::lock_guard lock(mutex);
    is_closed = true;
    changed.notify_all();
  }
};

Link::Wire wire(const std::shared_ptr<Pipe>& in, const std::shared_ptr<Pipe>& out) {
  return {[in](Time timeout) { return in->read(timeout); },
          [out](std::string_view bytes) { return out->write(bytes); }, [out] { out->close(); }};
}

struct TwoEnds : testing::Test {
  TwoEnds() {
    host.open(1);
    agent.open(1);
  }

  std::string read_all(LinkLane lane) {
    std::string all;
    while (const std::optional<std::string> bytes = host.read(lane, kLongEnough)) all += *bytes;
    return all;
  }

  std::shared_ptr<Pipe> up = std::make_shared<Pipe>();
  std::shared_ptr<Pipe> down = std::make_shared<Pipe>();
  Link::Listener deaf{[](const Frame&) {}, [] {}};
  Link host{wire(down, up), deaf, kBacklog};
  Link agent{wire(up, down), deaf, kBacklog};
};

TEST_F(TwoEnds, ALaneThatIsNotReadHoldsUpNoOther) {
  const std::string flood(std::size_t{7} << 20, 'x');
  agent.write({1, 0}, flood);
  agent.write({1, 1}, "word");
  agent.end({1, 0});
  agent.end({1, 1});
  EXPECT_EQ(read_all({1, 1}), "word");
  EXPECT_FALSE(host.has_ended({1, 0}));
  EXPECT_TRUE(read_all({1, 0}) == flood);
}

TEST_F(TwoEnds, AnAgentThatSendsWithoutCreditIsCutOff) {
  for (int count = 0; count < 3; ++count)
    down->write(Frame{FrameKind::kData, std::string(std::size_t{1} << 20, 'x'), 1, 0}.bytes());
  EXPECT_EQ(host.read({1, 1}, kLongEnough), std::nullopt);
  EXPECT_THAT(host.ending(), Optional(HasSubstr("more than it was asked for")));
}

TEST_F(TwoEnds, DataForAProgramThatWasNeverStartedIsDropped) {
  down->write(Frame{FrameKind::kData, "stray", 2, 0}.bytes());
  agent.end({1, 0});
  EXPECT_EQ(read_all({1, 0}), "");
  host.open(2);
  EXPECT_EQ(host.read({2, 0}, 0), "");
}

TEST(FrameScanner, FindsFramesAmongNoiseHoweverTheBytesAreCut) {
  EXPECT_TRUE(rc::check([](const std::vector<std::string>& payloads, const std::string& noise) {
    std::string bytes;
    for (const std::string& payload : payloads)
      bytes += noise + Frame{FrameKind::kNotice, payload}.bytes();
    const auto step = *rc::gen::inRange<std::size_t>(1, 50);
    FrameScanner scanner;
    std::vector<std::string> found;
    for (std::size_t at = 0; at < bytes.size(); at += step) {
      scanner.append(bytes.substr(at, step));
      while (const std::optional<Frame> frame = scanner.next()) found.push_back(frame->payload);
    }
    RC_ASSERT(found == payloads);
  }));
}

TEST(FrameScanner, NeverPassesOnAFrameWithAChangedByte) {
  const std::string bytes = Frame{FrameKind::kData, "payload", 1, 2}.bytes();
  for (std::size_t at = 0; at < bytes.size(); ++at) {
    std::string changed = bytes;
    changed[at] ^= 0x40;
    FrameScanner scanner;
    scanner.append(changed);
    try {
      EXPECT_FALSE(scanner.next()) << "byte " << at;
    } catch (const Error& error) {
      EXPECT_THAT(error.what(), HasSubstr("changed on the way"));
    }
  }
}

TEST(Codec, KeepsUnknownReadingsAndRefusesEveryShorterMessage) {
  const GpuReading reading{{3, "name", "uuid"}, {.time = 5, .power = 7}, {{{.pid = 9}, "python"}}};
  const std::string bytes = encode(SampleReport{1, "580", {{reading}}});
  const GpuReading back = decode<SampleReport>(bytes).rounds.at(0).at(0);
  EXPECT_EQ(std::tie(back.gpu.index, back.sample.power, back.sample.fan, back.processes.at(0).name),
            std::make_tuple(3, 7, kUnknown, "python"));
  for (std::size_t size = 0; size < bytes.size(); ++size)
    EXPECT_THROW(decode<SampleReport>(bytes.substr(0, size)), Error);
}

}  // namespace
}  // namespace warptrace
