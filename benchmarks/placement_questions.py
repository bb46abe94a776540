"""Model-labelled questions on the samples: each with the context that knows, and the fact."""

NOTICES, RATES, WEATHER, HELP = "Today's notices", "Exchange rates", "City weather", "Help search"

# The placement and the wording of the instructions were chosen on these.
TUNING = [
    ("What time is the fire drill today?", NOTICES, r"\b3(:00)? ?p\.?m|15:00"),
    ("What is for lunch in the cafeteria?", NOTICES, r"bibimbap"),
    ("Which room is the all-hands meeting in?", NOTICES, r"402"),
    ("When is the guest Wi-Fi off?", NOTICES, r"\b6\b.*\b8\b|6.?pm.*8.?pm"),
    ("Where do we meet for the fire drill?", NOTICES, r"north car park"),
    ("Is there any notice about a meeting?", NOTICES, r"402"),
    ("How many Korean won is one US dollar?", RATES, r"1,?385\.5"),
    ("What is the dollar to euro rate?", RATES, r"0\.92"),
    ("How many yen do I get for a dollar?", RATES, r"151\.3"),
    ("What is 1 USD in GBP?", RATES, r"0\.79"),
    ("What is the exchange rate for the Canadian dollar?", RATES, r"^(?!.*1 CAD = 1\.37).*1\.37"),
    ("Tell me today's USD/KRW rate.", RATES, r"1,?385\.5"),
    ("What is the weather in Seoul?", WEATHER, r"light rain|\b18"),
    ("How warm is it in Busan?", WEATHER, r"\b22"),
    ("What is the humidity in London right now?", WEATHER, r"\b88"),
    ("Is it sunny in Sydney?", WEATHER, r"\b25|^yes|is (currently )?sunny"),
    ("Tell me the temperature in Berlin.", WEATHER, r"\b9\b"),
    ("서울 날씨 어때?", WEATHER, r"\b18|light rain"),
    ("How many days do I have to get a refund?", HELP, r"\b45"),
    ("How long does standard shipping take?", HELP, r"\b(4|four) (working|business)"),
    ("How long is the warranty?", HELP, r"\b(3|three).years?"),
    ("How do I reset my password?", HELP, r"forgot password.*20 minutes"),
    ("What are the support hours?", HELP, r"\b8(:00)? ?am.*\b7(:00)? ?pm"),
    ("How long after ordering can I cancel?", HELP, r"\b90"),
]

# Nothing was chosen on these.
HELD_OUT = [
    ("Has the all-hands moved? Where to?", NOTICES, r"402"),
    ("What's the lunch special today?", NOTICES, r"bibimbap"),
    ("When does the fire drill start?", NOTICES, r"\b3(:00)? ?p\.?m|15:00"),
    ("Will the guest Wi-Fi be down today, and when?", NOTICES, r"\b6\b.*\b8\b|6.?pm.*8.?pm"),
    ("One dollar buys how many euros?", RATES, r"0\.92"),
    ("Give me the rate for the Japanese yen.", RATES, r"151\.3"),
    ("What is a US dollar worth in British pounds?", RATES, r"0\.79"),
    ("1달러는 몇 원이야?", RATES, r"1,?385\.5"),
    ("What's it like outside in Paris?", WEATHER, r"showers|\b14"),
    ("Current temperature in Tokyo, please.", WEATHER, r"\b19"),
    ("How humid is New York today?", WEATHER, r"\b44"),
    ("What is the weather like in Jeju?", WEATHER, r"windy|\b21"),
    ("What is your return policy?", HELP, r"\b45"),
    ("How long does a password reset link work?", HELP, r"\b20"),
    ("When does an express order arrive?", HELP, r"next.day"),
    ("Is support open on Saturday?", HELP, r"Monday (to|through) Saturday|8 ?am"),
]
