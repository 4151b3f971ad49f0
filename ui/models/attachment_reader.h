#pragma once

#include <QImage>
#include <optional>

#include "app/history/attachments.h"
#include "app/history/conversation.h"

// What the user attaches, into Attachments. These block, throw Error, and may run on any thread.
namespace dray::ui {

struct StoredPart {
    app::Part part;
    app::Hold hold;
};

// As a picture or a document, by its content. None if it is a model.
std::optional<StoredPart> attachFile(const app::Attachments& attachments, const QString& path);
StoredPart attachPicture(const app::Attachments& attachments, const std::string& name, const QByteArray& bytes);
StoredPart attachPixels(const app::Attachments& attachments, const std::string& name, const QImage& image);
StoredPart attachDocument(const app::Attachments& attachments, const std::string& name, std::string_view bytes);

}  // namespace dray::ui
