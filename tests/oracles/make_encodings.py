"""Writes tests/data/documents/encodings.json: short texts, with their bytes by Python's codecs."""

import json
from pathlib import Path

SAMPLES = [
    ("cp1252", "très"),
    ("cp1252", "It’s John’s – “cheap” at €6."),
    ("cp1252", "Größe: 5 µm, 20 °C"),
    ("cp1252", "José Muñoz; São Paulo; Renée; Zürich"),
    ("cp1252", "© 2020 Søren Ångström, ½ kg"),
    ("cp1252", "Le cœur a ses raisons. Où est passé l’été ? Très bien."),
    ("cp1251", "Привет, мир"),
    ("koi8-r", "Возвращает сумму двух чисел."),
    ("cp866", "Возвращает сумму двух чисел."),
    ("cp1250", "Zażółć gęślą jaźń, to jest przykładowy tekst."),
    ("cp1250", "Příliš žluťoučký kůň úpěl ďábelské ódy, a to je všechno."),
    ("cp1254", "Bu dosya Türkçe yazılmış bir örnek metin içeriyor."),
    ("cp1253", "Αυτό είναι ένα παράδειγμα κειμένου."),
    ("cp1255", "זהו טקסט לדוגמה בשפה העברית"),
    ("cp1256", "هذا نص تجريبي باللغة العربية"),
    ("cp874", "นี่คือข้อความตัวอย่างภาษาไทย"),
    ("cp932", "①二つの数の合計を返します。C:\\dir~"),
    ("euc_jp", "二つの数の合計を返します。"),
    ("iso2022_jp", "こんにちは"),
    ("gbk", "返回两个数的和，并检查是否溢出。"),
    ("gbk", "你好世界"),
    ("big5", "傳回兩個數的和，並檢查是否溢位。"),
    ("euc_kr", "안녕하세요"),
    ("utf-16-le", "日本語の文書です。\n一行目\n"),
    ("utf-16-be", "日本語の文書です。\n一行目\n"),
    ("utf-16-le", "Привет"),
]


def main() -> None:
    rows = [json.dumps([encoding, text, text.encode(encoding).hex()], ensure_ascii=False) for encoding, text in SAMPLES]
    target = Path(__file__).parents[1] / "data/documents/encodings.json"
    target.write_text("[\n" + ",\n".join(rows) + "\n]\n", encoding="utf-8")


if __name__ == "__main__":
    main()
