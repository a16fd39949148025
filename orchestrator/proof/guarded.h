#pragma once

#include <functional>
#include <string>

namespace culprit::proof {

/// Runs `work` in a process of its own and returns its text. As with a worker, nothing that it
/// starts outlives this call or this process, however that ends. `work` must not use the store.
/// Its model::InputError is thrown again here; any other exception becomes a model::HostError.
std::string guarded(const std::function<std::string()>& work);

}  // namespace culprit::proof
