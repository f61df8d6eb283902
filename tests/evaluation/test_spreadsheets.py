from tdsv.evaluation.tables import Rate, Table


def test_ids_stay_text_and_numbers_stay_numbers():
    rows = [{"=Id": name, "Score": Rate(-1.5)} for name in ("=1+1", "+44", "-a", "@b", "a=b")]
    assert Table("t", "", rows).tsv().splitlines() == [
        "'=Id\tScore",
        *(f"{name}\t-1.5000" for name in ("'=1+1", "'+44", "'-a", "'@b", "a=b")),
    ]
