"""Words that generated tasks are made of. Names are drawn from parts, and stand for nobody."""

FIRST_NAMES = ("Amara", "Bruno", "Chen", "Dalia", "Emil", "Farah", "Goran", "Hana", "Ivo", "Jun", "Kemi", "Luca")
LAST_NAMES = ("Abara", "Brandt", "Castell", "Dunmore", "Eklund", "Ferro", "Galvez", "Hoshi", "Imrie", "Jarvik")
STREETS = ("Alder Row", "Birch Lane", "Canal Street", "Dune Road", "Ferry Walk", "Kiln Close", "Mill Hill")
GOODS = ("desk lamp", "espresso machine", "hiking pack", "office chair", "record player", "tent", "wool rug")
