"""Words that generated tasks are made of. Names are drawn from parts, and stand for nobody."""

FIRST_NAMES = ("Amara", "Bruno", "Chen", "Dalia", "Emil", "Farah", "Goran", "Hana", "Ivo", "Jun", "Kemi", "Luca")
LAST_NAMES = ("Abara", "Brandt", "Castell", "Dunmore", "Eklund", "Ferro", "Galvez", "Hoshi", "Imrie", "Jarvik")
STREETS = ("Alder Row", "Birch Lane", "Canal Street", "Dune Road", "Ferry Walk", "Kiln Close", "Mill Hill")
GOODS = ("desk lamp", "espresso machine", "hiking pack", "office chair", "record player", "tent", "wool rug")

# Invented drugs, by invented class. None is a real medicine.
DRUG_CLASSES = {
    "orvacins": ("belorvacin", "tamorvacin", "ziorvacin"),
    "quelzoles": ("duquelzole", "miquelzole", "roquelzole"),
    "vantrils": ("cevantril", "lovantril", "nuvantril"),
    "ixoprams": ("fenixopram", "galixopram", "surixopram"),
}

# Invented names are a head and a tail.
NAME_HEADS = ("Bal", "Cor", "Dren", "Esk", "Fal", "Gorm", "Hal", "Jor", "Kest", "Lum", "Mor", "Nar", "Osk", "Pell")
TOWN_TAILS = ("bridge", "combe", "ford", "haven", "mere", "stead", "wick")
COMPANY_TAILS = ("a Mills", "ex Optics", "ia Foods", "ix Freight", "o Glass", "on Looms", "us Press")
