#include "inference/text/reply_stream.h"

#include "inference/text/unicode.h"
#include "tests/support/property.h"
#include "tests/support/support.h"

namespace reply_stream_test {

using namespace dray;
using namespace dray::test;

namespace {

using Strings = std::vector<std::string>;

const ReplyFormat kChat{.separatesReasoning = true};
constexpr ReasoningMarkers kThink{"<think>", "</think>"};
const ReplyFormat kThinking{.separatesReasoning = true, .openReasoning = &kThink};
const ReplyFormat kChannels = formatOfReplyTo({{{"<|start|>assistant", PromptText::Origin::Template}}}, {});

// Streams a token for each piece, and gives "reasoning|answer", with "|stopped" after a stop string.
std::string stream(const Strings& pieces, const Strings& stops = {}, const ReplyFormat& format = kChat) {
    std::vector<TokenEntry> entries;
    for (const std::string& piece : pieces) {
        const bool control =
            (piece.starts_with("<|") && piece.ends_with('>')) || piece == "<channel|>" || piece.ends_with("THINK]");
        entries.push_back({piece, control ? TokenKind::Control : TokenKind::Added});
    }
    const Vocabulary vocabulary(entries, Alphabet::Bytes);
    std::string reasoning;
    std::string answer;
    ReplyStream reply(vocabulary, format, stops, [&](const ReplyEvent& event) {
        if (event.text.empty() || validUtf8Length(event.text) != event.text.size()) throw std::logic_error("bad event");
        (event.kind == ReplyEvent::Kind::Text ? answer : reasoning) += event.text;
    });
    // The last is past the vocabulary, as a model's padding is.
    for (Token token = 0; token <= vocabulary.size() && !reply.foundStopString(); ++token) reply.add(token);
    reply.finish();
    return reasoning + "|" + answer + (reply.foundStopString() ? "|stopped" : "");
}

}  // namespace

class ReplyStreamTest : public QObject {
    Q_OBJECT

private slots:
    void neverSplitsACharacter() {
        QCOMPARE(stream({"\xF0\x9F", "\x98", "\x80"}), "|😀");
        QCOMPARE(stream({"a", "\xFF", "b", "\xE4\xB8"}), "|a\uFFFDb\uFFFD");
        QCOMPARE(stream({"\xF0\x9F\x98", "z", "\xED\xA0"}), "|\uFFFDz\uFFFD\uFFFD");
    }

    void hidesControlTokens() { QCOMPARE(stream({"Hi", "<|im_end|>", "[THINK]"}), "|Hi"); }

    void findsStopStringsAcrossTokens() {
        QCOMPARE(stream({"aE", "N", "Db"}, {"END"}), "|a|stopped");
        QCOMPARE(stream({"?\n"}, {"\n"}), "|?|stopped");
        QCOMPARE(stream({"aa", "ab"}, {"", "aab"}), "|a|stopped");
        QCOMPARE(stream({"abcd"}, {"abcd", "bc"}), "|a|stopped");
    }

    void releasesHeldTextAtTheEnd() {
        QCOMPARE(stream({"THE ", "EN"}, {"END"}), "|THE EN");
        QCOMPARE(stream({" <thi"}), "| <thi");
        QCOMPARE(stream({"<think>plan </thi"}), "plan </thi|");
    }

    void releasesTextAsSoonAsItIsSafe() {
        StopFinder stops({"END"});
        QCOMPARE(stops.add("THE E"), "THE ");
        QCOMPARE(stops.add("N"), "");
        QCOMPARE(stops.add("E"), "EN");
    }

    void refusesStopStringsPastTheLimits() {
        DRAY_VERIFY_ERROR(stream({}, {std::string(2000, 'a')}), "limit is 1024");
        DRAY_VERIFY_ERROR(stream({}, Strings(300, "a")), "limit is 256");
        DRAY_VERIFY_ERROR(stream({}, {"\x80"}), "UTF-8");
    }

    void separatesReasoning() {
        QCOMPARE(stream({"\n", "<think>", "\nplan\n\n", "more\n", "</think>", "\n\nHi\n"}), "plan\n\nmore|Hi\n");
        QCOMPARE(stream({"[THINK]", "plan", "[/THINK]", "Hi"}), "plan|Hi");
        QCOMPARE(stream({"</think>", "Hi"}), "|Hi");
        QCOMPARE(stream({"<think>a\nb</think>c\nd"}, {"\n"}), "a\nb|c|stopped");
    }

    void separatesReasoningThatTheTemplateOpened() {
        QCOMPARE(stream({"plan", "</th", "ink>", "Hi"}, {}, kThinking), "plan|Hi");
        QCOMPARE(stream({"<think>", "plan", "</think>", "Hi"}, {}, kThinking), "plan|Hi");
        QCOMPARE(stream({"<"}, {}, kThinking), "<|");
    }

    void separatesGemmasThoughtChannel() {
        QCOMPARE(stream({"<|channel>", "thought", "\n", "plan", "<channel|>", "Hi"}), "plan|Hi");
        QCOMPARE(stream({"<|channel>", "thought\n", "<channel|>", "Hi", "<channel|>"}), "|Hi");
        QCOMPARE(stream({"<|channel>", "<channel|>", "Hi"}), "|Hi");
        QCOMPARE(stream({"<|channel>", "thou"}), "|");
    }

    void separatesChannels() {
        const auto messages = [](const std::vector<std::pair<std::string, std::string>>& list) {
            Strings pieces;
            for (const auto& [header, text] : list) {
                pieces.insert(pieces.end(),
                              {"<|channel|>", header, "<|message|>", text, "<|end|>", "<|start|>", "assistant"});
            }
            return stream(pieces, {}, kChannels);
        };
        QCOMPARE(messages({{"analysis", "a"}, {"commentary", "Wait."}, {"analysis", "b"}, {"final", "Hi"}}),
                 "a\n\nb|Wait.\n\nHi");
        QCOMPARE(messages({{"commentary to=functions.f", "{}"}, {"final", "Write <|end|> so."}}),
                 "{}|Write <|end|> so.");
        QCOMPARE(stream({" to", "=f", "<|channel|>", "commentary", "<|message|>", "{}"}, {}, kChannels), "{}|");
        QCOMPARE(stream({"<|channel|>", "final ", "<|constrain|>", "json", "<|message|>", "1"}, {}, kChannels), "|1");
        QCOMPARE(stream({" ", "Hi", " there"}, {}, kChannels), "|Hi there");
        QCOMPARE(stream({"<|channel|>", "anal"}, {}, kChannels), "|");
    }

    void noOrderOfMarkersShowsOneOrDependsOnTheSplit() {
        QVERIFY(holds([] {
            const auto part = rc::gen::element<std::string>(
                "<|start|>", "<|channel|>", "<|message|>", "<|end|>", "<|constrain|>", "<|channel>", "<channel|>",
                "assistant", "analysis", "final", "commentary", "thought", " to=", "\n", " ", "text");
            const Strings words = *rc::gen::scale(0.2, rc::gen::container<Strings>(part));
            Strings letters;
            for (const std::string& word : words) {
                for (size_t at = 0; at < word.size(); at += letters.back().size()) {
                    letters.push_back(word[0] == '<' ? word : word.substr(at, 1));
                }
            }
            for (const ReplyFormat& format : {kChat, kChannels}) {
                const std::string reply = stream(words, {}, format);
                RC_ASSERT(reply.find('<') == std::string::npos);
                RC_ASSERT(reply == stream(letters, {}, format));
            }
        }));
    }

    void leavesMarkersInAnAnswerOrInPlainText() {
        QCOMPARE(stream({"Write ", "<think>", "a", "</think>"}), "|Write <think>a</think>");
        QCOMPARE(stream({"<think>a</think>"}, {}, {}), "|<think>a</think>");
    }

    void dropsOnlyTheSpaceThatTheTokenizerAdds() {
        QCOMPARE(stream({"  a", " b"}, {}, {.dropsFirstSpace = true}), "| a b");
    }

    void anySplitGivesTheSameReply() {
        QVERIFY(holds([] {
            const auto part =
                rc::gen::element<std::string>("<think>", "</think>", "◁think▷", "<", "</th", " ", "\n", "\u3000", "E",
                                              "N", "D", "中", "😀", "\xFF", "\xE4\xB8", "text");
            std::string text;
            for (const std::string& piece : *rc::gen::scale(0.2, rc::gen::container<Strings>(part))) text += piece;
            Strings pieces;
            for (size_t at = 0; at < text.size(); at += pieces.back().size()) {
                pieces.push_back(text.substr(at, *rc::gen::resize(100, rc::gen::inRange(1, 6))));
            }
            const auto stops = *rc::gen::element(Strings{}, Strings{"END", "N"}, Strings{"中😀", "\n\n", "text<"});
            for (const ReplyFormat& format : {ReplyFormat{}, kChat, kThinking}) {
                RC_ASSERT(stream(pieces, stops, format) == stream({text}, stops, format));
            }
        }));
    }
};

QTEST_GUILESS_MAIN(ReplyStreamTest)

}  // namespace reply_stream_test

#include "reply_stream_test.moc"
