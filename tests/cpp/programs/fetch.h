#pragma once

#include <string>
#include <vector>

#include "check.h"
#include "opwright/client_session.h"

// The fetched tensor, or else the status.
inline std::string Fetch(const opwright::ClientSession& session, const opwright::Output& output,
                         const opwright::ClientSession::FeedType& feeds = {},
                         const opwright::RunOptions& options = {}) {
  std::vector<opwright::Tensor> outputs;
  const opwright::Status status = session.Run(options, feeds, {output}, {}, &outputs);
  return status.ok() ? Text(outputs.at(0)) : Text(status);
}
