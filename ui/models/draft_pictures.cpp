#include "ui/models/draft_pictures.h"

#include <QBuffer>
#include <QFile>
#include <QFileInfo>

#include "app/chat/prompt.h"
#include "app/library/resolve.h"
#include "app/pictures/decode.h"
#include "ui/models/picture_entry.h"
#include "ui/models/wording.h"

namespace dray::ui {
namespace {

using Stage = app::Encoding::State;

std::optional<QByteArray> readUnlessModel(const QString& path) {
    const QFileInfo info(path);
    QFile file(path);
    if (info.isDir() || (info.isFile() && file.open(QIODevice::ReadOnly) && file.read(4) == "GGUF"))
        return std::nullopt;
    return app::readPictureFile(path.toStdString());
}

QByteArray asPng(const QImage& image) {
    QBuffer png;
    image.save(&png, "png");
    return png.data();
}

}  // namespace

DraftPictures::DraftPictures(app::ConversationStore& store, app::ChatService& chat, app::ModelSlot& slot,
                             const app::VisionCheck& check)
    : store_(store), chat_(chat), slot_(slot), check_(check) {
    connect(&check, &app::VisionCheck::changed, this, &DraftPictures::update);
    // Queued, or a draft that is being sent would be counted twice.
    connect(&store, &app::ConversationStore::conversationChanged, this, &DraftPictures::update, Qt::QueuedConnection);
    connect(&chat.encoder(), &app::PictureEncoder::changed, this, &DraftPictures::update);
    connect(&chat.encoder(), &app::PictureEncoder::progressed, this, &DraftPictures::showProgress);
    connect(&slot, &app::ModelSlot::progressed, this, &DraftPictures::showProgress);
}

DraftPictures::~DraftPictures() {
    closing_.request_stop();
    while (!drafts_.empty()) forget(app::Id(drafts_.begin()->first));
}

void DraftPictures::show(const app::Id& conversation) {
    if (std::exchange(conversation_, conversation) != conversation) problem_.clear();
    update();
}

void DraftPictures::forget(const app::Id& conversation) {
    for (Item& item : drafts_[conversation]) {
        if (item.read()) store_.release(std::move(item.stored.hold));
    }
    drafts_.erase(conversation);
}

void DraftPictures::add(const Offering& offering) {
    problem_.clear();
    for (const QUrl& file : offering.files) {
        if (!isNamedAsModel(file)) read(file.fileName(), std::bind_front(readUnlessModel, file.toLocalFile()), file);
    }
    if (!offering.bytes.isEmpty()) read(tr("Picture"), [bytes = offering.bytes] { return bytes; });
    if (!offering.image.isNull()) read(tr("Picture"), std::bind_front(asPng, offering.image));
    if (const auto model = std::ranges::find_if(offering.files, isNamedAsModel); model != offering.files.end()) {
        emit modelOffered(*model);
    }
    if (const QUrl& link = offering.link; !link.isEmpty()) {
        if (!isNamedAsPicture(link) && app::hubNameOf(link.toString().toStdString())) {
            emit modelOffered(link);
        } else {
            complain(
                tr("That is only a link, and Dray fetches no pictures. Copy the picture itself and paste it here, "
                   "or save it and drop the file."));
        }
    }
    update();
}

void DraftPictures::read(const QString& name, const Reader& reader, const QUrl& source) {
    const int number = ++lastNumber_;
    drafts_[conversation_].push_back({number, {{.name = name.toStdString()}}});
    worker_.runUnless(
        closing_.get_token(),
        [attachments = store_.attachments(), name, reader] {
            const std::optional<QByteArray> bytes = reader();
            return bytes ? std::optional(app::storePicture(attachments, *bytes, name.toStdString())) : std::nullopt;
        },
        [this, number, source](std::optional<app::StoredPicture>& stored) {
            arrive(number, std::exchange(stored, std::nullopt), source);
        },
        [this, number](const app::Failure& failure) {
            complain(QString::fromStdString(failure.message));
            arrive(number, std::nullopt, {});
        });
}

void DraftPictures::arrive(int number, std::optional<app::StoredPicture> stored, const QUrl& source) {
    if (!stored && !source.isEmpty()) emit modelOffered(source);
    for (auto& [conversation, items] : drafts_) {
        const auto item = std::ranges::find(items, number, &Item::number);
        if (item == items.end()) continue;
        if (stored) {
            item->stored = *std::exchange(stored, std::nullopt);
            item->stored.picture.detail = detail_;
            needsModel_ = true;
        } else {
            items.erase(item);
        }
    }
    if (stored) store_.release(std::move(stored->hold));  // it was removed meanwhile
    update();
}

void DraftPictures::complain(const QString& problem) {
    constexpr int kMostLines = 4;
    if (problem_.count('\n') + 1 < kMostLines) problem_ += problem_.isEmpty() ? problem : "\n" + problem;
    emit refused();
}

void DraftPictures::remove(int index) {
    std::vector<Item>& items = drafts_[conversation_];
    if (index < 0 || index >= std::ssize(items)) return;
    if (items[index].read()) store_.release(std::move(items[index].stored.hold));
    items.erase(items.begin() + index);
    update();
}

void DraftPictures::stop() {
    needsModel_ = false;
    for (Item& item : drafts_[conversation_]) item.resting = !item.encoding || item.encoding->state != Stage::Done;
    if (chat_.idle() && slot_.state() == app::ModelSlot::State::Loading) slot_.unload();
    update();
}

void DraftPictures::setDetail(Detail detail) {
    if (std::exchange(detail_, detail) == detail) return;
    for (auto& [conversation, items] : drafts_) {
        for (Item& item : items) item.stored.picture.detail = detail;
    }
    update();
}

void DraftPictures::limitDetail(Detail most) {
    for (Item& item : drafts_[conversation_]) item.stored.picture.detail = std::min(item.stored.picture.detail, most);
    update();
}

void DraftPictures::handOver(const app::Id& conversation) {
    for (Item& item : drafts_[conversation_]) store_.keep(conversation, std::move(item.stored.hold));
    drafts_.erase(conversation_);
    problem_.clear();
    update();
}

std::span<const DraftPictures::Item> DraftPictures::shown() const {
    const auto found = drafts_.find(conversation_);
    return found == drafts_.end() ? std::span<const Item>() : found->second;
}

std::vector<app::Attachment> DraftPictures::pictures() const {
    std::vector<app::Attachment> read;
    for (const Item& item : shown()) {
        if (item.read()) read.push_back(item.stored.picture);
    }
    return read;
}

std::vector<app::Attachment> DraftPictures::earlierPictures() const {
    const app::Conversation* tree = store_.find(conversation_);
    return tree == nullptr ? std::vector<app::Attachment>() : app::picturesIn(app::promptFor(*tree, tree->leaf));
}

bool DraftPictures::reading() const { return !std::ranges::all_of(shown(), &Item::read); }

std::optional<int> DraftPictures::room() const {
    const app::Vision* vision = check_.vision();
    if (vision == nullptr || !vision->sees() || check_.context() == 0) return std::nullopt;
    return check_.context() - vision->cost(earlierPictures());
}

bool DraftPictures::blocked() const {
    const app::Vision* vision = check_.vision();
    if (vision == nullptr || pictures().empty()) return false;
    const std::optional<int> tokens = room();
    return !vision->sees() || (tokens && !vision->fits(pictures(), *tokens));
}

void DraftPictures::update() {
    const bool encodes = !blocked();
    for (Item& item : drafts_[conversation_]) {
        if (item.encoding && item.encoding->state == Stage::Failed) {
            complain(QString::fromStdString(item.encoding->failure.message));
            item.resting = true;
        }
        if (!encodes || !item.read() || item.resting) {
            item.encoding = nullptr;
        } else if (!item.encoding || item.encoding->picture.detail != item.stored.picture.detail) {
            item.encoding = chat_.encoder().request(item.stored.picture);
        }
    }
    if (needsModel_ && encodes && check_.vision() != nullptr && !pictures().empty()) {
        needsModel_ = false;
        if (chat_.idle()) slot_.load();
    }
    showProgress();
    emit changed();
}

QVariantList DraftPictures::all() const {
    const app::Vision* vision = check_.vision();
    QVariantList rows;
    for (const Item& item : shown()) {
        const app::Attachment& picture = item.stored.picture;
        PictureEntry entry = PictureEntry::of(picture);
        entry.detail = item.read() ? Wording::pictureCost(picture, vision) : tr("Reading…");
        if (item.encoding && item.encoding->state == Stage::Running) {
            entry.fraction = Wording::waitForEncoding(*item.encoding).fraction;
        }
        rows << QVariant::fromValue(entry);
    }
    return rows;
}

void DraftPictures::showProgress() {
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
