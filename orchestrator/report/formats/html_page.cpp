#include "report/formats/html_page.h"

#include <fmt/format.h>

#include <algorithm>

#include "report/formats/markup.h"

namespace culprit::report {
namespace {

/// The page's modules as one. Each names its imports on lines of their own, which can then go.
std::string joined_scripts() {
  std::string script;
  for (const char* name : {"data.js", "scale.js", "scene.js", "draw.js", "tooltip.js", "chart.js",
                           "flames.js", "page.js"}) {
    for (std::string_view rest = page_file(name); !rest.empty();) {
      const std::string_view line = rest.substr(0, std::min(rest.find('\n'), rest.size() - 1) + 1);
      script += line.starts_with("import ") ? "" : line;
      rest.remove_prefix(line.size());
    }
  }
  return script;
}

}  // namespace

std::string html_page(const std::string& title, std::string_view state, const std::string& body) {
  return fmt::format(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:">
<link rel="icon" href="data:,">
<title>{0}</title>
<style>
{1}{2}</style>
</head>
<body>
<header><span class="brand">culprit</span><span class="state {3}">{3}</span>
<button id="theme" type="button" hidden>Dark</button></header>
<main>
<h1>{0}</h1>
{4}</main>
<script type="module">
{5}</script>
</body>
</html>
)",
                     escaped(title), page_file("page.css"), page_file("chart.css"), state, body,
                     joined_scripts());
}

}  // namespace culprit::report
