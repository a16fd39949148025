#include "vm/host/bounded_text.h"

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>

namespace culprit::vm {

std::size_t BoundedText::append(std::string_view bytes) {
  total_ += bytes.size();
  const std::size_t kept = std::min(bytes.size(), half_ - start_.size());
  start_ += bytes.substr(0, kept);
  end_ += bytes.substr(kept);
  if (end_.size() > 2 * half_) {
    end_.erase(0, end_.size() - half_);
  }
  return kept;
}

std::string BoundedText::rest() const {
  if (!truncated()) {
    return end_;
  }
  return fmt::format("\n[{} bytes left out]\n{}", total_ - 2 * half_,
                     end_.substr(end_.size() - half_));
}

BoundedLog::BoundedLog(const std::filesystem::path& path, std::size_t limit) : text_(limit) {
  std::filesystem::create_directories(std::filesystem::absolute(path).parent_path());
  file_ = Descriptor::open(path, O_WRONLY | O_CREAT | O_APPEND);
}

void BoundedLog::append(std::string_view bytes) {
  file_.write(bytes.substr(0, text_.append(bytes)));
}

void BoundedLog::finish() const { file_.write(text_.rest()); }

}  // namespace culprit::vm
