#pragma once

#include <QUrl>

#include "app/chat/chat_service.h"
#include "app/planning/vision_check.h"
#include "ui/models/attachment_reader.h"
#include "ui/models/document_text.h"
#include "ui/models/offering.h"
#include "ui/models/row_list.h"

namespace dray::ui {

// The pictures and documents of each conversation's unsent message. They are read on a thread of their own and saved
// with the draft. Pictures are then encoded.
class DraftAttachments : public QObject {
    Q_OBJECT
    QML_ELEMENT
    QML_UNCREATABLE("Session has it")
    Q_PROPERTY(dray::ui::RowList* entries READ entries CONSTANT)  // of AttachmentEntry
    Q_PROPERTY(QString problem MEMBER problem_ NOTIFY changed)
    Q_PROPERTY(QString wait MEMBER wait_ NOTIFY progressed)  // empty if nothing is under way
    Q_PROPERTY(bool blocked READ blocked NOTIFY changed)

public:
    DraftAttachments(app::ConversationStore& store, app::ChatService& chat, app::ModelSlot& slot,
                     const app::VisionCheck& check, DocumentText& viewer);
    ~DraftAttachments() override;

    // The rest concerns this conversation's draft. It is empty for a new chat.
    void show(const app::Id& conversation);
    void forget(const app::Id& conversation);

    // A file that proves to be a model is handed on by `modelOffered`.
    void add(const Offering& offering);
    Q_INVOKABLE void remove(int index);
    // What is not yet encoded then waits until it is sent.
    Q_INVOKABLE void stop();
    Q_INVOKABLE QVariantList all() const;
    Q_INVOKABLE void viewDocument(int index);
    // For these pictures and those to come.
    void setDetail(Detail detail);
    void limitDetail(Detail most);
    // Once `conversation` has them in a message.
    void handOver(const app::Id& conversation);

    RowList* entries() { return &entries_; }
    // Those that have been read.
    std::vector<app::Part> parts() const { return partsOf(shown()); }
    std::vector<app::Attachment> pictures() const;
    std::vector<app::Attachment> earlierPictures() const;
    bool reading() const;
    // The tokens of context that the conversation's earlier pictures leave; none if that is not known.
    std::optional<int> room() const;
    // The model cannot see the pictures, or they do not fit.
    bool blocked() const;

signals:
    void changed();
    void saved();
    void progressed();
    void refused();
    void modelOffered(const QUrl& model);

private:
    struct Item {
        int number = 0;
        StoredPart stored;  // with only a name while it is being read
        std::shared_ptr<const app::Encoding> encoding;
        bool resting = false;  // its encoding was stopped, or failed

        bool read() const { return !stored.part.attachment.hash.empty(); }
        bool isPicture() const { return stored.part.kind == app::Part::Kind::Picture; }
        Detail& detail() { return stored.part.attachment.detail; }
    };
    using Reader = std::function<std::optional<StoredPart>(const app::Attachments&)>;  // none if it is a model

    static std::vector<app::Part> partsOf(std::span<const Item> items);
    std::span<const Item> shown() const;
    void save(const app::Id& conversation);
    void read(const QString& name, const Reader& reader, const QUrl& source = {});
    void arrive(int number, std::optional<StoredPart> stored, const QUrl& source);
    void complain(const QString& problem);
    void update();
    void showProgress();

    app::ConversationStore& store_;
    app::ChatService& chat_;
    app::ModelSlot& slot_;
    const app::VisionCheck& check_;
    DocumentText& viewer_;
    app::Id conversation_;
    std::map<app::Id, std::vector<Item>> drafts_;
    int lastNumber_ = 0;
    Detail detail_ = Detail::Medium;
    bool needsModel_ = false;  // a picture has come, and nothing has asked for the model since
    RowList entries_;
    QString problem_;
    QString wait_;
    std::stop_source closing_;
    app::Worker worker_;
};

}  // namespace dray::ui
