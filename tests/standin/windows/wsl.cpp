// A stand-in for wsl.exe. Under Wine it cannot hand its pipes to a Linux program, so it passes its
// arguments, its stdin and its stdout over the loopback port in STANDIN_WSL, where the test runs
// the command. The arguments go first, as one line with tabs between them.
#include <winsock2.h>

#include <array>

#include "base/own_process.h"
#include "base/system.h"
#include "base/text.h"
#include "process/standard_streams.h"

int main(int argc, char** argv) {
  using namespace warptrace;
  WSADATA library{};
  WSAStartup(MAKEWORD(2, 2), &library);
  const SOCKET peer = socket(AF_INET, SOCK_STREAM, 0);
  sockaddr_in address{};
  address.sin_family = AF_INET;
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  address.sin_port = htons(parse_number<u_short>(environment("STANDIN_WSL")).value_or(0));
  if (connect(peer, reinterpret_cast<sockaddr*>(&address), sizeof address) != 0) return 1;
  const auto pass = [peer](std::string_view bytes) {
    send(peer, bytes.data(), static_cast<int>(bytes.size()), 0);
  };
  pass(join(program_arguments(argc, argv), "\t") + "\n");
  start_background_thread("input", [=] {
    while (const auto bytes = read_input(kSecond)) pass(*bytes);
    shutdown(peer, SD_SEND);
  });
  std::array<char, 1 << 16> buffer{};
  for (int count = 0; (count = recv(peer, buffer.data(), buffer.size(), 0)) > 0;)
    write_bytes(OutputPipe::kStdout, {buffer.data(), static_cast<std::size_t>(count)});
}
