#include "base/system.h"
#include "base/terminal.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/timeline_run.h"
#include "process/browser.h"
#include "view/part_viewer.h"

namespace warptrace {
namespace {

void explain_forwarding(std::uint16_t port) {
  const std::string user = environment("USER");
  const std::string forward = concat(port, ":127.0.0.1:", port);
  tell_user(concat("to open it on another machine, first run this there: ",
                   shell_join({"ssh", "-N", "-L", forward,
                               concat(user, user.empty() ? "" : "@", host_name())})));
}

PartViewer::Source source_of_parts(PieceReader& reader, const Selection& selection) {
  constexpr std::uint64_t kQuickToLoad = 100 << 20;
  const Interval selected{selection.from, selection.to};
  return {overlap(reader.recording().extent(), selected),
          [&reader](Interval wanted) { return reader.window_around(wanted, kQuickToLoad); },
          [&reader, selected,
           range = selection.range](Interval part) -> std::unique_ptr<const TraceView> {
            const Interval window = overlap(part, selected);
            std::optional<Trace> trace = reader.read(window);
            if (!trace) return nullptr;
            return std::make_unique<const TraceView>(*std::move(trace),
                                                     Selection{window.start, window.end, range});
          }};
}

class ViewCommand : public Subcommand {
 public:
  void declare(Options& options) override {
    options.number("--port", port_, 0, "The port on 127.0.0.1 (default: any that is free)");
    options.flag("--no-open", stays_closed_, "Only print the address");
    files_.declare(options);
    files_.declare_steps(options);
  }

  int run() override {
    if (port_ > UINT16_MAX) throw Error("--port must be at most 65535");
    TimelineRun loaded;
    std::optional<PartViewer> parts;
    std::optional<Viewer> viewer;  // the server's threads end before these do
    HttpServer server("127.0.0.1", static_cast<std::uint16_t>(port_));
    const TraceFiles files = files_.find();
    std::optional<ProgressBar> bar(std::in_place);
    loaded = load_timeline(files, files_.selection, Depth::kCauses, *bar, 0.9);
    bar->step("indexing", 0.9, 0.9);
    Viewer::Routes routes;
    if (loaded.parts && loaded.report) {
      parts.emplace(source_of_parts(*loaded.parts, files_.selection), *loaded.report,
                    files_.title());
      routes = std::bind_front(&PartViewer::route, &*parts);
    }
    viewer.emplace(*loaded.view, files_.title(), std::move(routes));
    bar.reset();
    server.start([&ready = *viewer](const HttpRequest& request) { return ready.answer(request); });

    const std::string url = concat("http://127.0.0.1:", server.port(), viewer->root());
    print_result(url + "\n");
    if (!stays_closed_) open_in_browser(url);
    if (is_without_desktop()) explain_forwarding(server.port());
    tell_user("Ctrl+C ends the viewer.");
    viewer->analyse(parts ? loaded.report : std::move(loaded.report));
    while (true) sleep_for(3600 * kSecond);
  }

 private:
  FileArguments files_;
  std::uint32_t port_ = 0;
  bool stays_closed_ = false;
};

}  // namespace

SubcommandEntry view_command() {
  return {"view", "Open the timeline in a browser",
          "  warptrace view warptrace-1.wtr\n"
          "  warptrace view rank-*.pt.trace.json.gz --port 8080 --no-open",
          std::make_unique<ViewCommand>()};
}

}  // namespace warptrace
