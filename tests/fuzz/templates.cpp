#include "inference/core/json.h"
#include "inference/text/chat_template.h"
#include "tests/fuzz/targets.h"

namespace dray::fuzz {

void jinja(std::string_view input) {
    static const Json variables = [] {
        Json all = readJsonFile(DRAY_SOURCE_DIR "/tests/data/jinja/variables.json").at(0);
        all["tools"] = Json::parse(R"([{"type": "function", "function": {"name": "f", "description": "", "parameters":
            {"type": "object", "properties": {"x": {"type": "string"}}, "required": ["x"]}}}])");
        return all;
    }();
    const PromptText text = ChatTemplate(input).render(variables, {{"bos_token", "<s>"}, {"eos_token", "</s>"}});
    for (const auto& piece : text.pieces) require(!piece.text.empty(), "No piece of a prompt is empty");
}

}  // namespace dray::fuzz
