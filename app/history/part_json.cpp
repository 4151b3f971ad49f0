#include "app/history/part_json.h"

#include "app/history/json_fields.h"
#include "app/history/spellings.h"
#include "app/settings/picture_detail.h"

namespace dray::app {

Json toJson(const std::vector<Part>& parts) {
    Json array = Json::array();
    for (const auto& [kind, text, attachment] : parts) {
        Json& object = array.emplace_back(Json{{"kind", spell(kKinds, kind)}, {"text", text}});
        if (attachment == Attachment()) continue;
        object["sha256"] = attachment.hash;
        object["name"] = attachment.name;
        if (kind != Part::Kind::Picture) continue;
        object["width"] = attachment.size.width;
        object["height"] = attachment.size.height;
        object["detail"] = nameOf(attachment.detail);
    }
    return array;
}

std::vector<Part> partsFrom(const nlohmann::json& array) {
    std::vector<Part> parts;
    for (const nlohmann::json& object : array) {
        const Size size{numberAt<int>(object, "width"), numberAt<int>(object, "height")};
        parts.push_back(
            {spelled<Part::Kind>(kKinds, textAt(object, "kind")),
             textAt(object, "text"),
             {textAt(object, "sha256"), textAt(object, "name"), size, detailNamed(textAt(object, "detail"))}});
    }
    return parts;
}

}  // namespace dray::app
