#include "app/history/history.h"
#include "tests/app/history/samples.h"
#include "tests/support/property.h"
#include "tests/support/support.h"

namespace search_test {

using namespace dray::app;
using namespace dray::test;

// Each as CONVERSATION/MESSAGE.
std::string placesOf(const std::vector<ChatHit>& hits) {
    std::string places;
    for (const ChatHit& hit : hits) places += hit.conversation + '/' + hit.message + ' ';
    return places;
}

class SearchTest : public QObject {
    Q_OBJECT

    const Folder folder_;
    History history_{folder_ / "h"};

    std::string matchIn(const std::string& text, const std::string& typed) {
        history_.save({.id = "c", .messages = {said("m", "", text)}});
        const std::vector<ChatHit> hits = history_.search(typed);
        return hits.empty() ? "" : hits[0].match;
    }

private slots:
    void findsWordsAsPeopleTypeThem() {
        for (const auto& [text, typed, match] : std::vector<std::array<std::string, 3>>{
                 {"Un CAFÉ crème", "cafe", "CAFÉ"},
                 {"Un cafe\u0301 noir", "café", "cafe\u0301"},
                 {"Die Straße", "STRASSE", "Straße"},
                 {"Łódź, İstanbul", "lodz istanbul", "Łódź, İstanbul"},
                 {"Привет, мир", "ПРИВ", "Прив"},
                 {"שָׁלוֹם", "שלום", "שָׁלוֹם"},
                 {"我想去北京旅游", "北京", "北京"},
                 {"我想去北京旅游", "游", "游"},
                 {"北方的京剧，方北京", "北京剧", ""},
                 {"東京タワーへ行きました", "ﾀﾜｰ", "タワー"},
                 {"がっこう", "かっこう", ""},
                 {"用Python写", "python", "Python"},
                 {"안녕하세요 세계", "안녕", "안녕"},
                 {"Good 😀😀", "😀", "😀"},
                 {"one two three", "three one", "three"},
                 {"one two three", "one four", ""},
                 {"these longer words match nearly", "these longer words nearly mate", ""},
                 {"scatter", "cat", ""},
                 {"this OR that NEAR(x)", "\"or\" near(*", "OR"},
                 {"anything", "\"*-", ""},
                 {std::string(40, 'a') + "b", std::string(40, 'a') + "c", ""}}) {
            QCOMPARE(QString::fromStdString(matchIn(text, typed)), QString::fromStdString(match));
        }
    }

    void anyTextFindsItself() {
        QVERIFY(holds([this] {
            const auto piece = rc::gen::element<std::string>("a", "É", "ß", "ﬃ", "㌀", "中", "か", "\u3099", "\u0301",
                                                             "\u200D", "😀", "\xFF", "\"", "*", " ", "\n", "ก", "한");
            std::string text = "x";
            for (const std::string& part : *rc::gen::container<std::vector<std::string>>(piece)) text += part;
            RC_ASSERT(matchIn(text, text).starts_with('x'));
        }));
    }

    void titlesComeFirstAndThenRecentChats() {
        History history(folder_ / "order");
        history.save({"new", "Other", 9, "a", {said("a", "", "tea"), said("b", "", "more tea")}});
        history.save({"old", "Tea", 1, "a", {said("a", "", std::string(99, '.') + " some\ntea here")}});
        const std::vector<ChatHit> hits = history.search("tea");
        QCOMPARE(placesOf(hits).c_str(), "old/ new/b new/a old/a ");
        QVERIFY(hits[3].before == "…some " && hits[3].after == " here" && hits[3].title == "Tea");
        QCOMPARE(placesOf(history.search("tea", {100, 1})).c_str(), "old/ new/b old/a ");
    }

    void oldChatsThatArriveLaterDoNotCrowdOutNewOnes() {
        History history(folder_ / "imported");
        for (const Time day : {3, 1, 2}) {
            Message message = said("m", "", "tea");
            message.createdAt = day * 86'400'000;
            history.save({.id = std::to_string(day), .messages = {message}});
        }
        QCOMPARE(placesOf(history.search("tea", {1, 1})).c_str(), "3/m ");
    }

    void followsEveryChange() {
        History history(folder_ / "changes");
        Conversation chat{"c", "First", 1, "a", {said("a", "", "before"), said("b", "", "hidden")}};
        history.save(chat);
        chat.title = "Second";
        chat.messages[0].parts = {{Part::Kind::Reasoning, "thought"},
                                  {Part::Kind::Document, "", {.name = "after.txt"}}};
        chat.messages[1].deleted = true;
        history.save(chat);
        for (const char* gone : {"first", "before", "hidden", "thought"}) QVERIFY2(history.search(gone).empty(), gone);
        QCOMPARE(placesOf(history.search("second")).c_str(), "c/ ");
        QCOMPARE(placesOf(history.search("after")).c_str(), "c/a ");
        history.amend("c", [](Conversation& own) { own.removedAt = 1; });
        QVERIFY(history.search("second").empty() && history.search("after").empty());
    }
};

QTEST_GUILESS_MAIN(SearchTest)

}  // namespace search_test

#include "search_test.moc"
