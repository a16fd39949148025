#pragma once

#include <map>
#include <string>
#include <string_view>

// Each target gives any bytes to a parser, and throws if a promise about the result is broken.
namespace culprit::fuzz {

using Target = void (*)(std::string_view input);

/// By the name of its folder in seeds/.
const std::map<std::string, Target>& targets();

/// Throws std::logic_error for `promise` unless it `holds`.
void require(bool holds, const char* promise);

/// Takes the first line, without its newline, off `input`.
std::string take_line(std::string_view& input);

void config_file(std::string_view input);
void quantities(std::string_view input);
void time_output(std::string_view input);
void regex_metric(std::string_view input);
void json_metric(std::string_view input);

void console(std::string_view input);
void channel(std::string_view input);
void login(std::string_view input);
void results(std::string_view input);

void text(std::string_view input);
void dates_and_urls(std::string_view input);
void globs(std::string_view input);
void build_output(std::string_view input);
void kconfig(std::string_view input);

void profiles(std::string_view input);
void kernel_files(std::string_view input);

}  // namespace culprit::fuzz
