#include "vm/session/channel.h"

#include <algorithm>
#include <sstream>

#include "vm/session/bundle.h"

namespace culprit::vm {

std::vector<Stage> ChannelReader::feed(std::string_view bytes) {
  constexpr std::string_view opening = "@culprit:";
  constexpr std::size_t longest_marker = 64;
  std::vector<Stage> stages;
  if (results()) {
    return stages;
  }
  pending_ += bytes;
  std::size_t done = 0;
  while (!results_size_) {
    const std::size_t start = pending_.find(opening, done);
    const std::size_t end = start == std::string::npos ? start : pending_.find('@', start + 1);
    if (end == std::string::npos) {
      done = std::max(done, pending_.size() - std::min(pending_.size(), longest_marker));
      break;
    }
    if (end - start < longest_marker) {
      const std::size_t fields = start + opening.size();
      take_marker(std::string_view(pending_).substr(fields, end - fields), stages);
    }
    // The end of a broken marker may be the start of a whole one.
    done = results_size_ ? end + 1 : end;
  }
  pending_.erase(0, done);
  return stages;
}

void ChannelReader::take_marker(std::string_view marker, std::vector<Stage>& stages) {
  if (std::ranges::count(marker, ':') != 2 ||
      marker.find_first_not_of("0123456789abcdefghijklmnopqrstuvwxyz:-") != std::string::npos) {
    return;
  }
  std::string text(marker);
  std::ranges::replace(text, ':', ' ');
  std::istringstream fields(text);
  std::size_t number = 0;
  std::string word;
  std::size_t argument = 0;
  const auto stage = fields >> number >> word >> argument ? stage_named(word) : std::nullopt;
  // Number 0 comes from the line that starts a session, and may come any number of times.
  if (!stage || (number != 0 && number <= last_number_)) {
    return;
  }
  last_number_ = std::max(last_number_, number);
  if (stage == Stage::Results) {
    results_size_ = argument <= results_limit ? argument : 0;
  }
  stages.push_back(*stage);
}

std::optional<std::string_view> ChannelReader::results() const {
  if (!results_size_ || pending_.size() < *results_size_) {
    return std::nullopt;
  }
  return std::string_view(pending_).substr(0, *results_size_);
}

}  // namespace culprit::vm
