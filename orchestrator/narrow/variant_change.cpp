#include "narrow/variant_change.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>

#include "build/artifact.h"
#include "vm/host/files.h"

namespace culprit::narrow {
namespace {

const config::Key boot_arguments_key{"machine", "kernel_args"};
const config::Key base_config_key{"build", "base_config"};
const config::Key fragments_key{"build", "fragments"};

std::string from_to(const std::string& name, const std::string& before, const std::string& after) {
  return fmt::format("{}: {} -> {}", name, before.empty() ? "(none)" : before,
                     after.empty() ? "(none)" : after);
}

template <typename Arguments>
std::string words_for(const Arguments& arguments, const std::string& name) {
  std::vector<std::string> words;
  for (const auto& [its_name, word] : arguments) {
    if (its_name == name) {
      words.push_back(word);
    }
  }
  return fmt::to_string(fmt::join(words, " "));
}

void add_once(std::vector<std::string>& names, const std::string& name) {
  if (std::ranges::count(names, name) == 0) {
    names.push_back(name);
  }
}

}  // namespace

VariantChange::VariantChange(state::Session& session, state::Target before, state::Target after)
    : Change(std::move(before), std::move(after)),
      session_(session),
      pair_{session.project.settings(), this->before().variant, this->after().variant} {
  const auto is_linux = [&](const std::string& variant) {
    return session.project.settings_of(variant).build.value().system == vm::Os::Linux;
  };
  bool options_differ = false;
  for (const auto& [key, first, second] : config::key_changes(pair_)) {
    if ((key == base_config_key || key == fragments_key) && is_linux(pair_.first) &&
        is_linux(pair_.second)) {
      options_differ = true;
    } else if (key != boot_arguments_key) {
      const std::string name = fmt::to_string(fmt::join(key, "."));
      keys_.push_back(key);
      add_part(name, {.name = from_to(name, first, second)});
    }
  }
  add_arguments();
  if (options_differ) {
    add_options();
  }
}

// As Linux reads them: quotes keep spaces, and all after "--" is for init.
VariantChange::Arguments VariantChange::arguments_in(const std::string& line) {
  Arguments arguments;
  std::string word;
  bool quoted = false;
  for (const char letter : line + " ") {
    quoted = quoted != (letter == '"');
    if (quoted || std::isspace(static_cast<unsigned char>(letter)) == 0) {
      word += letter;
    } else if (!word.empty()) {
      const bool for_init = !arguments.empty() && arguments.back().first == "--";
      arguments.emplace_back(for_init ? "--" : word.substr(0, word.find('=')), word);
      word.clear();
    }
  }
  return arguments;
}

void VariantChange::add_arguments() {
  lines_ = {arguments_in(session_.project.settings_of(pair_.first).machine.kernel_args),
            arguments_in(session_.project.settings_of(pair_.second).machine.kernel_args)};
  for (const Arguments& line : lines_) {
    for (const auto& [name, word] : line) {
      if (words_for(lines_[0], name) != words_for(lines_[1], name)) {
        add_once(arguments_, name);
      }
    }
  }
  for (const std::string& name : arguments_) {
    add_part("boot arguments", {.name = from_to("boot argument", words_for(lines_[0], name),
                                                words_for(lines_[1], name))});
  }
}

void VariantChange::add_options() {
  const auto config_of = [&](const state::Target& target) {
    const auto folder = session_.state.cache().find(session_.results.build_of(target).artifact);
    return build::Kconfig::parse(vm::read_file(folder.value() / build::artifact::config));
  };
  configs_ = {config_of(before()), config_of(after())};
  // A .config has each option after those that it depends on.
  for (const build::Kconfig* options : {&configs_[1], configs_.data()}) {
    for (const std::string& name : options->names()) {
      if (configs_[0].value(name) != configs_[1].value(name)) {
        add_once(options_, name);
      }
    }
  }
  for (const std::string& name : options_) {
    add_part("options",
             {.name = from_to("CONFIG_" + name, configs_[0].value(name), configs_[1].value(name))});
  }
}

std::string VariantChange::arguments_with(const std::set<std::string>& from_second) const {
  Arguments mixed;
  for (const std::size_t side : {0, 1}) {
    std::ranges::copy_if(lines_.at(side), std::back_inserter(mixed), [&](const auto& argument) {
      return from_second.contains(argument.first) == (side == 1);
    });
  }
  std::ranges::stable_partition(mixed, [](const auto& argument) { return argument.first != "--"; });
  std::string line;
  for (const auto& [name, word] : mixed) {
    line += (line.empty() ? "" : " ") + word;
  }
  return line;
}

// None and all of the options are given as the variants give them, so that their builds are reused.
void VariantChange::mix_options(const std::set<std::string>& from_second,
                                config::Mixture& mixture) const {
  if (from_second.empty()) {
    return;
  }
  if (from_second.size() == options_.size()) {
    mixture.from_second.insert({base_config_key, fragments_key});
    return;
  }
  // Each option is spelt out, lest one that is turned on bring its dependants' defaults along.
  build::Kconfig fragment;
  for (const std::string& name : options_) {
    if (!from_second.contains(name)) {
      fragment.set(name, configs_[0].value(name));
    }
  }
  for (const std::string& name : options_) {
    if (from_second.contains(name)) {
      fragment.set(name, configs_[1].value(name));
    }
  }
  const auto& own = session_.project.settings_of(pair_.first).build->fragments;
  std::vector<std::string>& files = mixture.lists[fragments_key];
  files.assign(own.begin(), own.end());
  files.push_back(keep_file(session_.state, fragment.text(), ".config"));
}

state::Target VariantChange::mix(const Selection& selection) const {
  config::Mixture mixture;
  std::set<std::string> arguments;
  std::set<std::string> options;
  for (const std::size_t part : selection) {
    if (part < keys_.size()) {
      mixture.from_second.insert(keys_[part]);
    } else if (const std::size_t place = part - keys_.size(); place < arguments_.size()) {
      arguments.insert(arguments_[place]);
    } else {
      options.insert(options_[place - arguments_.size()]);
    }
  }
  if (!arguments.empty()) {
    mixture.texts[boot_arguments_key] = arguments_with(arguments);
  }
  mix_options(options, mixture);
  return session_.project.target_at(
      before().commit.value(),
      keep_file(session_.state, config::mixed_variant_text(pair_, mixture), ".toml"));
}

}  // namespace culprit::narrow
