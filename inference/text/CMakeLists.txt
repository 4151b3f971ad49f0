add_subdirectory(jinja)
dray_library(dray_text
             SOURCES channels.cpp chat_settings.cpp picture_prompt.cpp reasoning.cpp reply_format.cpp reply_stream.cpp
                     sampler.cpp sampling.cpp stop_finder.cpp text_model.cpp thinking_choices.cpp token_reuse.cpp
                     token_chooser.cpp token_odds.cpp tokenizer.cpp turn_marks.cpp unicode.cpp
                     tokenizer/from_checkpoint.cpp tokenizer/from_gguf.cpp tokenizer/json_steps.cpp
                     tokenizer/merger.cpp tokenizer/pattern.cpp tokenizer/pre_tokenizer.cpp tokenizer/rules.cpp
                     tokenizer/sentencepiece_model.cpp tokenizer/special_tokens.cpp tokenizer/split_rules.cpp
                     tokenizer/tiktoken_files.cpp tokenizer/to_gguf.cpp tokenizer/tokenizer_json.cpp
                     tokenizer/vocabulary.cpp
             PUBLIC dray_formats dray_jinja PRIVATE PkgConfig::PCRE2 PkgConfig::UTF8PROC)

target_sources(dray_text PRIVATE grammar/constraint.cpp grammar/grammar.cpp grammar/json_rules.cpp grammar/matcher.cpp
                                 grammar/reply_grammar.cpp grammar/schema.cpp tools/call_reader.cpp
                                 tools/call_splitter.cpp tools/syntax.cpp tools/tool_prompt.cpp)

# It has a class with members of the file's own types, which GCC allows only in a file that is not included.
set_source_files_properties(tokenizer/pattern.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
