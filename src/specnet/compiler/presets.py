from specnet.compiler.parts import Turns


def turns(spec, rows):
    return Turns(spec.model.members or 4, 5) if spec.model.type == "auto" else None
