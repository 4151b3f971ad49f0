#include "ui/models/draft_attachments.h"

#include "app/chat/prompt.h"
#include "app/library/resolve.h"
#include "ui/models/attachment_entry.h"
#include "ui/models/wording.h"

namespace dray::ui {

DraftAttachments::DraftAttachments(app::ConversationStore& store, app::ChatService& chat, app::ModelSlot& slot,
                                   const app::VisionCheck& check, DocumentText& viewer)
    : store_(store), chat_(chat), slot_(slot), check_(check), viewer_(viewer) {
    connect(&check, &app::VisionCheck::changed, this, &DraftAttachments::update);
    // Queued, or a draft that is being sent would be counted twice.
    connect(&store, &app::ConversationStore::conversationChanged, this, &DraftAttachments::update,
            Qt::QueuedConnection);
    connect(&chat.encoder(), &app::PictureEncoder::changed, this, &DraftAttachments::update);
    connect(&chat.encoder(), &app::PictureEncoder::progressed, this, &DraftAttachments::showProgress);
    connect(&slot, &app::ModelSlot::progressed, this, &DraftAttachments::showProgress);
}

DraftAttachments::~DraftAttachments() {
    closing_.request_stop();
    while (!drafts_.empty()) forget(app::Id(drafts_.begin()->first));
}

void DraftAttachments::show(const app::Id& conversation) {
    if (std::exchange(conversation_, conversation) != conversation) problem_.clear();
    if (std::ranges::none_of(shown(), &Item::read)) {
        // From before a restart. The saved draft keeps their files, so they need no locks.
        for (const app::Part& part : store_.draftOf(conversation).attachments) {
            drafts_[conversation].push_back({++lastNumber_, {part, {part.attachment.hash}}});
        }
    }
    update();
}

void DraftAttachments::save(const app::Id& conversation) {
    store_.setDraft(conversation, {store_.draftOf(conversation).text, partsOf(drafts_[conversation])});
    emit saved();
}

void DraftAttachments::forget(const app::Id& conversation) {
    for (Item& item : drafts_[conversation]) {
        if (item.stored.hold.lock) store_.release(std::move(item.stored.hold));
    }
    drafts_.erase(conversation);
}

void DraftAttachments::add(const Offering& offering) {
    problem_.clear();
    for (const QUrl& file : offering.files) {
        if (isNamedAsModel(file)) continue;
        read(file.fileName(), [file](const auto& into) { return attachFile(into, file.toLocalFile()); }, file);
    }
    if (!offering.bytes.isEmpty() || !offering.image.isNull()) {
        read(tr("Picture"), [offering, name = tr("Picture").toStdString()](const auto& into) {
            return offering.image.isNull() ? attachPicture(into, name, offering.bytes)
                                           : attachPixels(into, name, offering.image);
        });
    }
    if (!offering.text.isEmpty()) {
        read(tr("Pasted text"), [text = offering.text, name = tr("Pasted text").toStdString()](const auto& into) {
            return attachDocument(into, name, text.toStdString());
        });
    }
    if (const auto model = std::ranges::find_if(offering.files, isNamedAsModel); model != offering.files.end()) {
        emit modelOffered(*model);
    }
    if (const QUrl& link = offering.link; !link.isEmpty()) {
        if (!isNamedAsPicture(link) && app::hubNameOf(link.toString().toStdString())) {
            emit modelOffered(link);
        } else {
            complain(isNamedAsPicture(link) || !link.fileName().contains('.')
                         ? tr("That is only a link, and Dray fetches no pictures. Copy the picture itself and paste it "
                              "here, or save it and drop the file.")
                         : tr("That is only a link, and Dray fetches no files. Save the file, and drop that."));
        }
    }
    update();
}

void DraftAttachments::read(const QString& name, const Reader& reader, const QUrl& source) {
    const int number = ++lastNumber_;
    drafts_[conversation_].push_back({number, {{.attachment = {.name = name.toStdString()}}}});
    worker_.runUnless(
        closing_.get_token(), std::bind_front(reader, store_.attachments()),
        [this, number, source](std::optional<StoredPart>& stored) {
            arrive(number, std::exchange(stored, std::nullopt), source);
        },
        [this, number](const app::Failure& failure) {
            complain(QString::fromStdString(failure.message));
            arrive(number, std::nullopt, {});
        });
}

void DraftAttachments::arrive(int number, std::optional<StoredPart> stored, const QUrl& source) {
    if (!stored && !source.isEmpty()) emit modelOffered(source);
    for (auto& [conversation, items] : drafts_) {
        const auto item = std::ranges::find(items, number, &Item::number);
        if (item == items.end()) continue;
        if (stored) {
            item->stored = *std::exchange(stored, std::nullopt);
            item->detail() = detail_;
            needsModel_ = needsModel_ || item->isPicture();
            save(conversation);
        } else {
            items.erase(item);
        }
    }
    if (stored) store_.release(std::move(stored->hold));  // it was removed meanwhile
    update();
}

void DraftAttachments::complain(const QString& problem) {
    constexpr int kMostLines = 4;
    if (problem_.count('\n') + 1 < kMostLines) problem_ += problem_.isEmpty() ? problem : "\n" + problem;
    emit refused();
}

void DraftAttachments::remove(int index) {
    std::vector<Item>& items = drafts_[conversation_];
    if (index < 0 || index >= std::ssize(items)) return;
    app::Hold hold = std::move(items[index].stored.hold);
    items.erase(items.begin() + index);
    save(conversation_);
    if (!hold.hash.empty()) store_.release(std::move(hold));
    update();
}

void DraftAttachments::viewDocument(int index) {
    if (index >= 0 && index < std::ssize(shown())) viewer_.show(shown()[index].stored.part);
}

void DraftAttachments::stop() {
    needsModel_ = false;
    for (Item& item : drafts_[conversation_])
        item.resting = !item.encoding || item.encoding->state != app::Encoding::State::Done;
    if (chat_.idle() && slot_.state() == app::ModelSlot::State::Loading) slot_.unload();
    update();
}

void DraftAttachments::setDetail(Detail detail) {
    if (std::exchange(detail_, detail) == detail) return;
    for (auto& [conversation, items] : drafts_) {
        for (Item& item : items) item.detail() = detail;
        if (!items.empty()) save(conversation);
    }
    update();
}

void DraftAttachments::limitDetail(Detail most) {
    for (Item& item : drafts_[conversation_]) item.detail() = std::min(item.detail(), most);
    save(conversation_);
    update();
}

void DraftAttachments::handOver(const app::Id& conversation) {
    for (Item& item : drafts_[conversation_]) store_.keep(conversation, std::move(item.stored.hold));
    drafts_.erase(conversation_);
    problem_.clear();
    update();
}

std::span<const DraftAttachments::Item> DraftAttachments::shown() const {
    const auto found = drafts_.find(conversation_);
    return found == drafts_.end() ? std::span<const Item>() : found->second;
}

std::vector<app::Part> DraftAttachments::partsOf(std::span<const Item> items) {
    std::vector<app::Part> parts;
    for (const Item& item : items) {
        if (item.read()) parts.push_back(item.stored.part);
    }
    return parts;
}

std::vector<app::Attachment> DraftAttachments::pictures() const {
    std::vector<app::Attachment> read;
    for (const Item& item : shown()) {
        if (item.isPicture()) read.push_back(item.stored.part.attachment);
    }
    return read;
}

std::vector<app::Attachment> DraftAttachments::earlierPictures() const {
    const app::Conversation* tree = store_.find(conversation_);
    if (tree == nullptr) return {};
    const app::Thread thread(*tree, tree->leaf, std::nullopt);
    return app::picturesIn(thread.request(thread.firstSeen).messages);
}

bool DraftAttachments::reading() const { return !std::ranges::all_of(shown(), &Item::read); }

std::optional<int> DraftAttachments::room() const {
    const app::Vision* vision = check_.vision();
    if (vision == nullptr || !vision->sees() || check_.context() == 0) return std::nullopt;
    return check_.context() - vision->cost(earlierPictures());
}

bool DraftAttachments::blocked() const {
    const app::Vision* vision = check_.vision();
    if (vision == nullptr || pictures().empty()) return false;
    const std::optional<int> tokens = room();
    return !vision->sees() || (tokens && !vision->fits(pictures(), *tokens));
}

void DraftAttachments::update() {
    const bool encodes = !blocked();
    for (Item& item : drafts_[conversation_]) {
        if (item.encoding && item.encoding->state == app::Encoding::State::Failed) {
            complain(QString::fromStdString(item.encoding->failure.message));
            item.resting = true;
        }
        if (!encodes || !item.isPicture() || item.resting) {
            item.encoding = nullptr;
        } else if (!item.encoding || item.encoding->picture.detail != item.detail()) {
            item.encoding = chat_.encoder().request(item.stored.part.attachment);
        }
    }
    if (needsModel_ && encodes && check_.vision() != nullptr && !pictures().empty()) {
        needsModel_ = false;
        if (chat_.idle()) slot_.load();
    }
    showProgress();
    emit changed();
}

QVariantList DraftAttachments::all() const {
    const app::Vision* vision = check_.vision();
    QVariantList rows;
    for (const Item& item : shown()) {
        AttachmentEntry entry = AttachmentEntry::of(item.stored.part, vision);
        if (!item.read()) entry.detail = tr("Reading…");
        if (item.encoding && item.encoding->state == app::Encoding::State::Running) {
            entry.fraction = Wording::waitForEncoding(*item.encoding).fraction;
        }
        rows << QVariant::fromValue(entry);
    }
    return rows;
}

void DraftAttachments::showProgress() {
    entries_.assign(all());
    app::Encodings encodings;
    for (const Item& item : shown()) {
        if (item.encoding) encodings.push_back(item.encoding);
    }
    Wait wait = Wording::waitForPictures(encodings);
    if (!wait.title.isEmpty() && slot_.state() != app::ModelSlot::State::Ready) {
        wait = slot_.state() == app::ModelSlot::State::Loading ? Wording::waitForModel(slot_) : Wait();
    }
    if (slot_.outdated() && !chat_.encoder().busy()) wait = {};  // until the model is loaded again
    QStringList words{wait.title, wait.timeLeft.isEmpty() ? wait.detail : wait.timeLeft};
    words.removeAll(QString());
    wait_ = words.join(" · ");
    emit progressed();
}

}  // namespace dray::ui
