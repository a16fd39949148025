#include "report/render.h"

#include <algorithm>
#include <array>
#include <cctype>

#include "report/formats/formats.h"

namespace culprit::report {
namespace {

struct Renderer {
  Format format;
  std::string_view name;
  std::string_view extension;
  std::string (*search)(const model::Report&);
  std::string (*comparison)(const model::Comparison&);
};

constexpr std::array renderers{
    Renderer{Format::Text, "text", "txt", as_text, as_text},
    Renderer{Format::Json, "json", "json", as_json, as_json},
    Renderer{Format::Csv, "csv", "csv", as_csv, as_csv},
    Renderer{Format::Markdown, "markdown", "md", as_markdown, as_markdown},
    Renderer{Format::Html, "html", "htm", as_html, as_html},
    Renderer{Format::Svg, "svg", "svg", as_svg, as_svg},
    Renderer{Format::Junit, "junit", "xml", as_junit, as_junit},
    Renderer{Format::Mail, "mail", "eml", as_mail, as_mail},
};

const Renderer& renderer_of(Format format) {
  return *std::ranges::find(renderers, format, &Renderer::format);
}

}  // namespace

std::optional<Format> format_named(std::string_view name) {
  const auto is = [&](std::string_view known) {
    return std::ranges::equal(name, known, {}, [](unsigned char c) { return std::tolower(c); });
  };
  for (const Renderer& renderer : renderers) {
    if (is(renderer.name) || is(renderer.extension)) {
      return renderer.format;
    }
  }
  return std::nullopt;
}

std::vector<std::string> format_names() {
  std::vector<std::string> names;
  names.reserve(renderers.size());
  for (const Renderer& renderer : renderers) {
    names.emplace_back(renderer.name);
  }
  return names;
}

std::string render(const model::Report& report, Format format) {
  return renderer_of(format).search(report);
}

std::string render(const model::Comparison& comparison, Format format) {
  return renderer_of(format).comparison(comparison);
}

std::string render(const model::Overview& overview, Format format) {
  if (format == Format::Json) {
    return as_json(overview);
  }
  return format == Format::Html ? as_html(overview) : as_text(overview);
}

}  // namespace culprit::report
