// Asks a worker what only a spec's rules say of a node: derived dtypes, and the lengths of lists.
#pragma once

#include <cstddef>
#include <memory>
#include <utility>
#include <vector>

#include "opwright/graph.h"
#include "opwright/internal/graph_run.h"
#include "opwright/worker.h"

namespace opwright::internal {

struct Inference {
  // Gives DT_INVALID if the worker cannot say. A run then reports what is wrong.
  static DataType DeriveType(const Node* node, int index) {
    const auto run = std::make_shared<GraphRun>(GraphAccess::Owner(node)->Shared());
    run->PlanQuestion(GraphRun::kDtypes, node);
    if (!Ask(run).ok()) return DT_INVALID;
    for (std::size_t i = 0; i < run->ops.size(); ++i) {
      std::vector<DataType> dtypes;
      for (const NodeOutput& output : GraphAccess::Def(run->ops[i]).outputs) {
        const Json& entry = Item(run->answers[i]["outputs"], output.position);
        const Json& name = entry.kind == Json::kArray ? Item(entry, output.item) : entry;
        dtypes.push_back(DataTypeNamed(name.text));
      }
      run->graph->SetDerivedTypes(run->ops[i], std::move(dtypes));
    }
    return run->graph->KnownType({node, index}).value_or(DT_INVALID);
  }

  // Of the list at `position` among the outputs of a node that is not yet built. -1 is unknown.
  static Status ListLength(const std::shared_ptr<Graph>& graph, const NodeDef& def, int position,
                           std::int64_t& length) {
    const auto run = std::make_shared<GraphRun>(graph);
    run->draft = graph->Draft(def);
    run->PlanQuestion(GraphRun::kShapes, run->draft.get());
    OPWRIGHT_RETURN_IF_ERROR(Ask(run));
    const Json& entry = Item(run->answers.back(), position);
    length = entry.kind == Json::kArray ? static_cast<std::int64_t>(entry.items.size()) : -1;
    return {};
  }

 private:
  static Status Ask(const std::shared_ptr<GraphRun>& run) {
    const std::shared_ptr<PoolOwner> own = run->graph->pool.lock();
    std::vector<Tensor> none;
    return (own ? own : Worker::Default().pool_)->get().Run(run, {}, Clock::now(), none);
  }

  static const Json& Item(const Json& array, int index) {
    static const Json missing;
    const auto place = static_cast<std::size_t>(index);
    return place < array.items.size() ? array.items[place] : missing;
  }
};

}  // namespace opwright::internal
