#pragma once

#include <string>

#include "model/comparison.h"
#include "model/overview.h"
#include "model/report.h"

// The functions of each format are defined in the file of its name. Others call render().
namespace culprit::report {

std::string as_text(const model::Report& report);
std::string as_text(const model::Comparison& comparison);
std::string as_json(const model::Report& report);
std::string as_json(const model::Comparison& comparison);
std::string as_csv(const model::Report& report);
std::string as_csv(const model::Comparison& comparison);
std::string as_markdown(const model::Report& report);
std::string as_markdown(const model::Comparison& comparison);
std::string as_html(const model::Report& report);
std::string as_html(const model::Comparison& comparison);
std::string as_svg(const model::Report& report);
std::string as_svg(const model::Comparison& comparison);
std::string as_junit(const model::Report& report);
std::string as_junit(const model::Comparison& comparison);
std::string as_mail(const model::Report& report);
std::string as_mail(const model::Comparison& comparison);

std::string as_text(const model::Overview& overview);
std::string as_json(const model::Overview& overview);
std::string as_html(const model::Overview& overview);

}  // namespace culprit::report
