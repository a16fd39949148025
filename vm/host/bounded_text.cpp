#include "vm/host/bounded_text.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

namespace culprit::vm {

void BoundedText::append(std::string_view bytes) {
  total_ += bytes.size();
  const std::size_t kept = std::min(bytes.size(), half_ - start_.size());
  start_ += bytes.substr(0, kept);
  end_ += bytes.substr(kept);
  if (end_.size() > 2 * half_) {
    end_.erase(0, end_.size() - half_);
  }
}

std::string BoundedText::text() const {
  if (!truncated()) {
    return start_ + end_;
  }
  return fmt::format("{}\n[{} bytes left out]\n{}", start_, total_ - 2 * half_,
                     end_.substr(end_.size() - half_));
}

BoundedLog::BoundedLog(const std::filesystem::path& path, std::size_t limit)
    : text_(limit), limit_(limit) {
  std::filesystem::create_directories(std::filesystem::absolute(path).parent_path());
  file_ = Descriptor::open(path, O_WRONLY | O_CREAT | O_APPEND);
}

void BoundedLog::append(std::string_view bytes) {
  text_.append(bytes);
  file_.write(bytes);
  written_ += bytes.size();
  if (written_ / 2 > limit_) {
    finish();
  }
}

void BoundedLog::finish() {
  if (!text_.truncated()) {
    return;
  }
  const off_t earlier = ::lseek(file_.number(), 0, SEEK_END) - static_cast<off_t>(written_);
  if (::ftruncate(file_.number(), std::max<off_t>(earlier, 0)) != 0) {
    file_.throw_errno("shorten");
  }
  const std::string kept = text_.text();
  file_.write(kept);
  written_ = kept.size();
}

}  // namespace culprit::vm
