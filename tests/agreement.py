from kbengine import loads


def agreed(text, rows, **options):
    """The outcomes, on which the regions and Prolog must agree."""
    knowledge_base = loads(text, **options)
    engines = ("numpy", "prolog")
    by_regions, by_prolog = (knowledge_base.predict(rows, engine=e).tolist() for e in engines)
    fired = [knowledge_base.fires(rows, engine=engine).tolist() for engine in engines]
    assert by_regions == by_prolog
    assert fired[0] == fired[1]
    return by_regions
