#include "tests/ui/user.h"

#include <QAccessible>
#include <QApplication>
#include <QClipboard>
#include <QLineEdit>
#include <QMimeData>
#include <QRegularExpression>

namespace dray::test {
namespace {

using Named = std::pair<QString, QQuickItem*>;

bool onScreen(QQuickItem* item) {
    QRectF area = item->mapRectToScene(item->boundingRect());
    for (const QQuickItem* above = item; above != nullptr; above = above->parentItem()) {
        if (above->clip() || above->parentItem() == nullptr) area &= above->mapRectToScene(above->boundingRect());
    }
    return !area.isEmpty();
}

bool ignored(const QQuickItem* item) {
    return std::ranges::any_of(item->children(), [](const QObject* child) {
        return child->inherits("QQuickAccessibleAttached") && child->property("ignored").toBool();
    });
}

void collect(QQuickItem* item, std::vector<Named>& found) {
    if (!item->isVisible()) return;
    if (const QAccessibleInterface* accessible = QAccessible::queryAccessibleInterface(item)) {
        const QString name = accessible->text(QAccessible::Name);
        if (!name.isEmpty() && onScreen(item) && !ignored(item)) found.emplace_back(name, item);
    }
    QList<QQuickItem*> children = item->childItems();
    std::sort(children.begin(), children.end(), [](auto* a, auto* b) { return a->z() > b->z(); });
    for (QQuickItem* child : children) collect(child, found);
}

std::vector<Named> namedItemsOf(QQuickWindow& window) {
    std::vector<Named> found;
    collect(window.contentItem(), found);
    return found;
}

}  // namespace

User::User(std::unique_ptr<app::ChatEngine> engine, app::Planning planning)
    : main_(std::move(engine), std::move(planning)) {
    window().requestActivate();
    QVERIFY(QTest::qWaitForWindowActive(&window(), kPatience));
    // What is found moves the first run's buttons, which must not happen in the middle of a click.
    QVERIFY(stopsSeeing("~Looking at this computer"));
}

QQuickItem* User::find(const QString& name) {
    for (const auto& [itsName, item] : namedItemsOf(window())) {
        if (name.startsWith('~') ? itsName.contains(name.mid(1)) : itsName == name) return item;
    }
    return nullptr;
}

QString User::screen() {
    QString names;
    for (const Named& named : namedItemsOf(window())) names += named.first + "\n";
    return names;
}

bool User::waitUntil(const std::function<bool()>& condition, const QString& about, int milliseconds) {
    if (QTest::qWaitFor(condition, milliseconds)) return true;
    qInfo().noquote() << "Gave up on" << about << "with this on screen:\n" << screen();
    return false;
}

bool User::sees(const QString& name, int milliseconds) {
    return waitUntil([&] { return find(name) != nullptr; }, name, milliseconds);
}

bool User::stopsSeeing(const QString& name, int milliseconds) {
    return waitUntil([&] { return find(name) == nullptr; }, name, milliseconds);
}

QPoint User::restingPlaceOf(const QString& name) {
    QPoint place;
    const auto rests = [&] {
        window().grabWindow();  // lays everything out
        const QQuickItem* item = find(name);
        if (item == nullptr || !item->isEnabled()) return false;
        const QPoint centre = item->mapToScene({item->width() / 2, item->height() / 2}).toPoint();
        return std::exchange(place, centre) == centre;
    };
    return waitUntil(rests, name, kPatience) ? place : QPoint();
}

bool User::pointsAt(const QString& name) {
    const QPoint place = restingPlaceOf(name);
    if (place.isNull()) return false;
    QTest::mouseMove(&window(), place + QPoint(1, 0));  // Qt drops a move to where the pointer last was
    QTest::mouseMove(&window(), place);
    return true;
}

bool User::clicks(const QString& name) {
    const QPoint place = restingPlaceOf(name);
    if (place.isNull()) return false;
    QTest::mouseMove(&window(), place);
    QTest::mouseClick(&window(), Qt::LeftButton, {}, place);
    return true;
}

bool User::dragsOnto(const QString& name, const QString& target) {
    const QPoint from = restingPlaceOf(name);
    const QPoint to = restingPlaceOf(target);
    if (from.isNull() || to.isNull()) return false;
    dragsMouse(from, to);
    return true;
}

void User::dragsMouse(QPoint from, QPoint to) {
    constexpr int kSteps = 8;
    QTest::mousePress(&window(), Qt::LeftButton, {}, from);
    for (int step = 1; step <= kSteps; ++step) QTest::mouseMove(&window(), from + (to - from) * step / kSteps, 20);
    QTest::mouseRelease(&window(), Qt::LeftButton, {}, to);
}

bool User::reaches(const QString& name) {
    for (int i = 0; i < 80; ++i) {
        window().grabWindow();  // lays everything out
        const auto* focused = QAccessible::queryAccessibleInterface(window().activeFocusItem());
        if (focused != nullptr && focused->text(QAccessible::Name) == name) return sees(name);
        presses(Qt::Key_Tab);
    }
    return false;
}

bool User::picksFile(const QString& names) {
    if (!waitUntil([] { return QApplication::activeModalWidget() != nullptr; }, "a file dialog", kPatience))
        return false;
    auto* field = QApplication::activeModalWidget()->findChild<QLineEdit*>("fileNameEdit");
    field->setText(names);
    QTest::keyClick(field, Qt::Key_Return);
    // With no window manager, nothing else gives the keyboard back.
    window().requestActivate();
    return QTest::qWaitForWindowActive(&window(), kPatience);
}

void User::replaces(const QString& text) {
    presses(Qt::Key_A, Qt::ControlModifier);
    types(text);
}

void User::pastes(const QString& text) {
    QGuiApplication::clipboard()->setText(text);
    presses(Qt::Key_V, Qt::ControlModifier);
}

void User::types(const QString& text) {
    for (const QChar character : text) {
        QTest::sendKeyEvent(QTest::Click, &window(), Qt::Key_unknown, QString(character), {});
    }
}

void User::presses(Qt::Key key, Qt::KeyboardModifiers modifiers) { QTest::keyClick(&window(), key, modifiers); }

void User::sends(const QString& text) {
    types(text);
    presses(Qt::Key_Return);
}

void User::drops(const std::filesystem::path& file) {
    // As a file manager would offer it.
    QMimeData data;
    data.setData("text/uri-list", QUrl::fromLocalFile(QString::fromStdString(file.string())).toEncoded() + "\r\n");
    drags(data);
    letsGo(data);
}

void User::drags(const QMimeData& data) {
    using Point = std::conditional_t<QT_VERSION >= QT_VERSION_CHECK(6, 12, 0), QPointF, QPoint>;
    const Point centre = QPoint(window().width() / 2, window().height() / 2);
    QDragEnterEvent enter(centre, Qt::CopyAction, &data, Qt::LeftButton, {});
    QCoreApplication::sendEvent(&window(), &enter);
}

void User::letsGo(const QMimeData& data) {
    const QPoint centre(window().width() / 2, window().height() / 2);
    QDropEvent drop(centre, Qt::CopyAction, &data, Qt::LeftButton, {});
    QCoreApplication::sendEvent(&window(), &drop);
}

void User::turnsWheel(int notches) {
    const QPoint centre(window().width() / 2, window().height() / 3);
    QWheelEvent wheel(centre, window().mapToGlobal(centre), {}, {0, 120 * notches}, {}, {}, Qt::NoScrollPhase, false);
    QCoreApplication::sendEvent(&window(), &wheel);
}

QString User::draft() { return find("Message")->property("text").toString(); }

void failOnQmlWarnings() { QTest::failOnWarning(QRegularExpression("qrc:|QQml|QQuick|QObject|QText")); }

}  // namespace dray::test
