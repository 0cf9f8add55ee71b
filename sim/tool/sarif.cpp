#include "tool/sarif.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "runtime/fail.hpp"
#include "runtime/kinds.hpp"

namespace upsweep::tool {
namespace {

using json = nlohmann::ordered_json;
namespace fs = std::filesystem;

// From the current folder where the file lies under it, since code hosts take that for the repository's root.
std::string uri_of(const fs::path& file) {
  const fs::path whole = absolute(file).lexically_normal();
  const fs::path relative = whole.lexically_relative(fs::current_path());
  const bool is_inside = *relative.begin() != "..";
  std::string uri = is_inside ? "" : "file://";
  for (const unsigned char letter : (is_inside ? relative : whole).string()) {
    const bool is_plain = (letter < 128 && std::isalnum(letter)) ||
                          std::string_view("-._~/").find(static_cast<char>(letter)) != std::string_view::npos;
    uri += is_plain ? std::string(1, static_cast<char>(letter)) : fmt::format("%{:02X}", letter);
  }
  return uri;
}

json text(const std::string& words) { return {{"text", words}}; }

json location_of(const json& said) {
  if (said["line"] == 0) return json::object();
  const json region = {{"startLine", said["line"]}, {"snippet", text(said["source"])}};
  return {{"physicalLocation",
           {{"artifactLocation", {{"uri", uri_of(said["file"].get<std::string>())}}}, {"region", region}}}};
}

json result_of(const json& found) {
  json place = location_of(found);
  if (found.contains("kernel"))
    place["logicalLocations"] = {{{"fullyQualifiedName", found["kernel"]}, {"kind", "function"}}};
  json related = json::array();
  for (const json& note : found["notes"]) {
    json& added = related.emplace_back(location_of(note));
    added["id"] = related.size();
    added["message"] = text(note["message"]);
  }
  return {{"ruleId", found["kind"]},
          {"level", "error"},
          {"message", text(fmt::format("{}. Help: {}.", found["message"].get<std::string>(),
                                       found["help"].get<std::string>()))},
          {"locations", {place}},
          {"relatedLocations", related},
          {"occurrenceCount", found["count"]},
          {"properties", {{"replay", found["replay"]}}}};
}

}  // namespace

void prepare_sarif(const options& chosen) {
  // `--sarif a.cu b.cu` is a slip that would cost a source file.
  const auto is_target = [&](const std::string& file) {
    std::error_code missing;
    return fs::equivalent(file, chosen.sarif, missing);
  };
  const command inputs = chosen.files + chosen.arguments + command{chosen.suppressions};
  const std::string old = fs::is_regular_file(chosen.sarif) ? read_file(chosen.sarif) : "";
  if (std::any_of(inputs.begin(), inputs.end(), is_target) || (!old.empty() && old[0] != '{'))
    throw std::runtime_error("--sarif would overwrite " + chosen.sarif + ", which is no report");
  write_file(chosen.sarif, "");
}

void write_sarif(const std::string& file, const json& result) {
  json rules = json::array();
  for (const auto& [name, summary] : sim::detail::fault_texts)
    rules.push_back({{"id", name}, {"shortDescription", text(summary)}});
  json results = json::array();
  for (const json& found : result["findings"]) results.push_back(result_of(found));
  for (const json& found : result["suppressed"])
    results.emplace_back(result_of(found))["suppressions"] = {{{"kind", "external"}}};
  const bool has_run =
      result["status"] == sim::detail::all_well || result["status"] == sim::detail::found_fault;
  json notices = {{{"level", has_run ? "note" : "error"}, {"message", text(result["summary"])}}};
  for (const json& warning : result["warnings"])
    notices.push_back({{"level", "warning"}, {"message", text(warning)}});
  const json run = {{"tool", {{"driver", {{"name", "upsweep-check"}, {"rules", rules}}}}},
                    {"invocations",
                     {{{"executionSuccessful", has_run},
                       {"exitCode", result["status"]},
                       {"toolExecutionNotifications", notices}}}},
                    {"results", results}};
  const json log = {
      {"$schema", "https://json.schemastore.org/sarif-2.1.0.json"}, {"version", "2.1.0"}, {"runs", {run}}};
  write_file(file, log.dump(2, ' ', false, json::error_handler_t::replace) + '\n');
}

}  // namespace upsweep::tool
