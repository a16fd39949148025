#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "cli/commands.h"
#include "cli/output.h"
#include "cli/wiring.h"
#include "compare/comparison.h"
#include "report/formats/text_layout.h"
#include "report/narrative/narrative.h"
#include "support/text.h"

namespace culprit::cli {
namespace {

nlohmann::ordered_json summary_of(const state::State& state, const state::StoredSearch& search) {
  const bool compares = search.kind == state::SearchKind::Compare;
  const auto spec = compares ? bisect::SearchSpec() : bisect::spec_from_json(search.details);
  const auto saved =
      compares ? std::nullopt : state::saved_report(state, search.id, state::Detail::Findings);
  const model::Cost cost = state::cost_of(state, search.id);
  const std::string config =
      search.config_file.empty() ? "" : proximate(state.config_named(search.config_file));
  return {{"id", search.id},
          {"kind", model::name_of(search.kind)},
          {"subject", compares ? compare::title_of(search) : spec.range},
          {"variant", spec.variant},
          {"config", config},
          {"state", search.finished ? "finished" : "unfinished"},
          {"started_at", search.created_at},
          {"steps", saved ? nlohmann::ordered_json(report::culprits_of(*saved).size()) : nullptr},
          {"cost", {{"builds", cost.builds}, {"runs", cost.runs}, {"seconds", cost.seconds}}}};
}

std::string table_of(const nlohmann::ordered_json& searches) {
  report::Table table{.head = {"Id", "Started", "Config", "Command", "State", "Steps"},
                      .alignment = "rllllr"};
  for (const auto& search : searches) {
    const std::string variant = search["variant"];
    table.rows.push_back(
        {.cells = {search["id"].dump(), support::format_date(search["started_at"]),
                   search["config"],
                   fmt::format("{} {}{}", search["kind"].get<std::string>(),
                               search["subject"].get<std::string>(),
                               variant.empty() ? "" : " [" + variant + "]"),
                   search["state"], search["steps"].is_null() ? "" : search["steps"].dump()}});
  }
  return searches.empty() ? "No search has been started here. Start one with `culprit run`.\n"
                          : report::lay_out({table});
}

}  // namespace

Action define_searches(CLI::App& command) {
  const auto format = std::make_shared<std::string>("text");
  command.description("List the searches and comparisons, the latest first, with ids for --search");
  command.add_option("--format", *format, "text or json (default: text)")
      ->transform(CLI::IsMember({"text", "json"}, CLI::ignore_case).description(""))
      ->type_name("FORMAT");
  return [format](const Common& common) {
    auto searches = nlohmann::ordered_json::array();
    if (exists(state::Folders{.state = state_folder(common)}.database())) {
      const auto state = state::State::to_read(state_folder(common));
      for (const state::StoredSearch& search : state.store().searches()) {
        searches.push_back(summary_of(state, search));
      }
    }
    const nlohmann::ordered_json json{{"searches", searches}};
    write_result(*format == "text"
                     ? table_of(searches)
                     : json.dump(2, ' ', true, nlohmann::json::error_handler_t::replace) + "\n");
    return ExitCode::Done;
  };
}

}  // namespace culprit::cli
