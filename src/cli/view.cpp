#include "base/system.h"
#include "base/terminal.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/comparison.h"
#include "process/browser.h"
#include "view/comparison_json.h"
#include "view/page.h"
#include "view/part_viewer.h"
#include "view/site.h"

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
    options.flag("--diff", compares_, "Compare two traces: the one before, then the one after");
    files_.declare(options);
    files_.declare_steps(options);
  }

  int run() override {
    if (port_ > UINT16_MAX) throw Error("--port must be at most 65535");
    // A port that is taken is refused before anything is read.
    HttpServer server("127.0.0.1", static_cast<std::uint16_t>(port_));
    compares_ ? serve_comparison(server) : serve_run(server);
    while (true) sleep_for(3600 * kSecond);
  }

 private:
  void serve_run(HttpServer& server) {
    const TraceFiles files = files_.find();
    std::optional<ProgressBar> bar(std::in_place);
    const TimelineRun& run = runs_[0] = load_timeline(
        loader_with(*bar, 0.9, MemoryLimit::kForTimeline), files, files_.selection, Depth::kCauses);
    bar->step("indexing", 0.9, 0.9);
    if (run.parts && run.report)
      parts_.emplace(source_of_parts(*run.parts, files_.selection), *run.report, run.title);
    Viewer& viewer = viewers_[0].emplace(run.shown());
    bar.reset();
    start(server, {}, [this, &viewer](std::string_view name, const Query& query) {
      std::optional<HttpResponse> of_part = parts_ ? parts_->route(name, query) : std::nullopt;
      return of_part ? *std::move(of_part) : viewer.route(name, query);
    });
    viewer.analyse(run.report ? &*run.report : nullptr);
  }

  void serve_comparison(HttpServer& server) {
    const auto arguments = split_comparison(files_, "warptrace view --diff BEFORE AFTER");
    for (std::size_t at = 0; at < runs_.size(); ++at)
      runs_[at] = load_compared_timeline(arguments[at], arguments[at].find());
    const Diff diff = compare_runs(compared(arguments[0], runs_[0].analysed(Depth::kCauses)),
                                   compared(arguments[1], runs_[1].analysed(Depth::kCauses)));
    for (TimelineRun& run : runs_) run.settle_on_typical_step(files_.selection);
    Viewer& before = viewers_[0].emplace(runs_[0].shown());
    Viewer& after = viewers_[1].emplace(runs_[1].shown());
    start(server, {.comparison = embed(comparison_json(diff))},
          [&before, &after](std::string_view name, const Query& query) {
            const std::string_view own = name.substr(name.find('/') + 1);
            return (name.starts_with("after/") ? after : before).route(own, query);
          });
    before.analyse(&runs_[0].analysed(Depth::kCauses));
    after.analyse(&runs_[1].analysed(Depth::kCauses));
  }

  void start(HttpServer& server, const PageContent& page, Site::Routes routes) {
    const Site& site = site_.emplace(viewer_page(page), std::move(routes));
    server.start([&site](const HttpRequest& request) { return site.answer(request); });
    const std::string url = concat("http://127.0.0.1:", server.port(), site.root());
    print_result(url + "\n");
    if (!stays_closed_) open_in_browser(url);
    if (is_without_desktop()) explain_forwarding(server.port());
    tell_user("Ctrl+C ends the viewer.");
  }

  // The server's threads use these, and end before them.
  std::array<TimelineRun, 2> runs_;
  std::array<std::optional<Viewer>, 2> viewers_;
  std::optional<PartViewer> parts_;
  std::optional<Site> site_;

  bool compares_ = false;
  FileArguments files_;
  std::uint32_t port_ = 0;
  bool stays_closed_ = false;
};

}  // namespace

SubcommandEntry view_command() {
  return {"view", "Open the timeline in a browser",
          "  warptrace view warptrace-1.wtr\n"
          "  warptrace view --diff before.wtr after.wtr\n"
          "  warptrace view rank-*.pt.trace.json.gz --port 8080 --no-open",
          std::make_unique<ViewCommand>()};
}

}  // namespace warptrace
