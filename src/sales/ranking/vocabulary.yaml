# The built-in ranker's vocabulary of advertising, written by a language model. docs/ranking.md describes the format.
# A singular also matches its plural, so a word whose singular means something else (spirits, stocks) is plural here.
# A word with a common second meaning in briefs or catalogues (slots, spot, drive, target) is left out on purpose.

topics:
  sports:
    synonyms: sport, sporting, athlete, athletic, sports fan, supporter, matchday, match day, game day, gameday, league,
      tournament, championship, playoff, stadium, live scores, box scores, match highlights, iab17, sports team,
      sports club, fixtures, kick off, half time, halftime, season ticket, espn, ballgame, semifinal, postseason,
      preseason, pregame, postgame, matchup, sportscast, sports talk, sports radio, sports bar, season opener, sports
      lover, jock, die hard fan, match report, final whistle, full time score, transfer news, transfer window, title
      race, cup final, grand final, draft night, highlights reel, locker room, scoreboard, standings, hurling, gaelic
      football, gaa, afl, aussie rules, nrl, rugby league, rugby union, six nations, test match, ipl, ball game, ball
      sports
    narrower: rugby, cricket, volleyball, handball, lacrosse, netball, badminton, table tennis, darts, snooker, bowling,
      gymnastics, rowing, archery, softball
    related: sportswear, fitness
  live sports:
    synonyms: live match, live game, live sporting event, live fixtures, play by play, game broadcast
    broader: sports
    related: live stream
  football:
    synonyms: footy, footballer
    broader: sports
  soccer:
    synonyms: premier league, champions league, world cup, fifa, uefa, mls, la liga, bundesliga, serie a, epl, futbol,
      fussball, fa cup, nwsl, liga mx, copa america, europa league, striker, goalkeeper, football club, calcio,
      voetbal, futebol, five a side, non league, top flight, world cup qualifier
    broader: football
  american football:
    synonyms:
      nfl, super bowl, gridiron, quarterback, touchdown, college football, tailgate, tailgating, pro football, fantasy
      draft, monday night football, sunday night football, thursday night football, bowl game
    broader: football
  basketball:
    synonyms: nba, wnba, hoops, march madness, euroleague, dunk, final four, courtside
    broader: sports
  baseball:
    synonyms: mlb, world series, ballpark, home run, little league
    broader: sports
  hockey:
    synonyms: ice hockey, nhl, stanley cup, puck, ice league
    broader: sports
  tennis:
    synonyms: wimbledon, grand slam, atp, wta, racket, racquet, us open
    broader: sports
    narrower: padel, pickleball
  golf:
    synonyms: golfer, golfing, pga, ryder cup, golf club, fairway, golf course, putter, tee time, the masters, titleist,
      callaway, fourball, foursome, tee off, back nine, caddie, clubhouse, links course, driving range, birdie, 18
      holes, irons, forged irons, country club set
    broader: sports
    related: affluent
  motorsport:
    synonyms: motor racing, formula 1, formula one, f1, nascar, indycar, motogp, grand prix, rallying, auto racing
    broader: sports
    related: automotive
  combat sports:
    synonyms: boxing, mma, ufc, wrestling, martial arts, fight night, karate, judo, wwe, kickboxing, jiu jitsu, prizefight
    broader: sports
  winter sports:
    synonyms:
      ski, skiing, skier, snowboard, snowboarding, snowboarder, ski resort, ice skating, snow sports, slopes, ski
      pass, apres ski, lift pass, chalet, piste, powder day, lift ticket, season pass
    broader: sports
    related: outdoors, travel
  water sports:
    synonyms:
      surfing, surfer, surfboard, swimming, swimmer, scuba, diving, kayak, kayaking, paddleboard, canoe, wetsuit,
      snorkelling, snorkeling, windsurfing, swim, surf, diver, snorkel, swimsuit
    broader: sports
    related: outdoors
  action sports:
    synonyms: extreme sports, skateboard, skateboarding, bmx, parkour, motocross
    broader: sports
  olympics:
    synonyms: olympic, olympic games, paralympics, athletics, track and field
    broader: sports
  college sports:
    synonyms: ncaa, varsity, college athletics
    broader: sports
  womens sports:
    synonyms: women sport, women football, women soccer, female athlete
    broader: sports
    related: women
  horse racing:
    synonyms: racecourse, kentucky derby, equestrian, horse riding, racecard, jumps racing, flat racing, grand national,
      cheltenham, melbourne cup, thoroughbred, jockey, race meeting
    broader: sports
    related: sports betting
  fantasy sports:
    synonyms: fantasy football, fantasy league, daily fantasy
    broader: sports
    related: sports betting
  fitness:
    synonyms:
      workout, work out, exercise, exercising, gym, gym goer, training plan, personal trainer, active lifestyle, get
      fit, keep fit, getting in shape, health club, cardio, hiit, fitness tracker, treadmill, exercise bike, fitness
      app, fitness studio, spin class, home workout, active people, active adults, step count, peloton, fitbit,
      strava, gym membership, athletic training, physical activity, sweat, kettlebell, rowing machine, bootcamp class,
      muscle, gymnasium, resolutioner, new year resolution, get in shape, fitness class, lifters, gym rat
    broader: health
    related: sports, sportswear, nutrition, wellness
  running:
    synonyms:
      runner, jogging, jogger, marathon, half marathon, running shoe, trail running, triathlon, triathlete, endurance,
      5k, 10k, running gear, running club, distance running, sprinter, race day, ultramarathon, parkrun, asics, hoka,
      personal best, couch to 5k, road race, race calendar, trail runner, carbon plated, race entry, ultra runner,
      racing shoe, carbon plate, race shoe
    broader: fitness
    related: sportswear, sports
  cycling:
    synonyms:
      cyclist, bike, bicycle, biking, e bike, ebike, mountain bike, tour de france, bike helmet, gravel bike, cargo
      bike, road bike, sportive
    broader: fitness
    related: outdoors, sports
  strength training:
    synonyms: weightlifting, weight training, bodybuilding, crossfit, powerlifting, dumbbell, barbell, deadlift, pre workout
    broader: fitness
    related: supplements
  yoga:
    synonyms: pilates, yogi, stretching, barre, yoga mat
    broader: fitness
    related: wellness
  health:
    synonyms:
      healthy, healthcare, health care, health conscious, healthy living, wellbeing, well being, iab7, public health,
      health advice, healthier
    related: fitness, nutrition
  wellness:
    synonyms:
      self care, holistic, spa, massage, aromatherapy, longevity, sauna, essential oil, self help, self improvement,
      personal growth, personal development, motivation, motivational
    broader: health
    related: fitness, beauty, nutrition
  mental health:
    synonyms:
      anxiety, depression, stress, therapy, therapist, counselling, counseling, burnout, mindfulness, meditation,
      psychology, relaxation, anxious, stressed, depressed, overworked, loneliness, lonely, adhd, meditate, mindful,
      emotional health, headspace, betterhelp, grief, addiction, rehab, psychologist, psychiatry, counsellor,
      counselor, psychiatrist, psychiatric, psychotherapy, stressful, panic attack, relax, unwind, running on empty,
      overwhelmed, burnt out, burned out, low mood, talking therapy, mental wellbeing, crisis line, helpline, worn out
    broader: wellness
    related: lifestyle
  sleep:
    synonyms:
      insomnia, bedtime, sleeping, snoring, asleep, awake, sleepless, sleeper, sleep aid, melatonin, weighted blanket,
      sleep apnea, insomniac, snore, sleepy, slumber, restful, night sleep, wind down, sleep story, white noise,
      tossing and turning, lie awake, lying awake
    broader: wellness
    related: bedding
  nutrition:
    synonyms:
      diet, dietary, dietitian, healthy eating, healthy food, healthy recipe, calorie, superfood, low sugar, sugar free,
      gluten free, keto, gut health, nutritionist, nutritious, nutritional, wholesome, high fibre, low carb, low fat,
      paleo, clean eating, nutrient
    broader: health
    related: food, fitness, cooking
  supplements:
    synonyms: supplement, vitamin, multivitamin, protein, protein powder, protein bar, probiotic, creatine, collagen,
      electrolyte, sports nutrition, whey, protein shake, omega 3
    broader: nutrition
    related: fitness
  weight loss:
    synonyms: lose weight, losing weight, slimming, dieting, obesity, weight management, glp 1, ozempic, wegovy, weight
      watchers, overweight, diet plan
    broader: nutrition
    related: fitness
  medicine:
    synonyms:
      medical, patient, symptom, treatment, disease, illness, health condition, chronic condition, clinic, hospital,
      diagnosis, clinical, telehealth, telemedicine, statin, insulin, surgery, urgent care, medical device, blood
      test, wellness check, sufferer, diagnosed, chronic, sickness, ailment, injury, injuries, infection, virus,
      remedy, eczema, psoriasis, copd, hypertension, alzheimer, epilepsy, osteoporosis, joint pain, chronic pain,
      cough, cold and flu, heartburn, incontinence, erectile dysfunction, diabetic, glucose, heart disease,
      chiropractor, physical therapy, primary care, health system, medtech, quit smoking, stop smoking, smoking
      cessation, fever, headache, diagnostic, disorder, cardiac, influenza, outpatient, surgical, tumor, tumour,
      nausea, ambulance, jab, flu jab, flu shot, check up, checkup, knee replacement, hip replacement, a1c, type 2,
      glucose monitor, blood sugar, cgm, aches, sore throat, colds, walk in clinic, health check, mammogram
    broader: health
    narrower: diabetes, cancer, oncology, heart health, cardiology, blood pressure, cholesterol, arthritis, asthma,
      migraine, flu, pain relief, back pain, dermatology, dementia, physiotherapy, first aid
    related: seniors, wellness
  pharmaceuticals:
    synonyms:
      pharma, pharmaceutical, prescription, medication, pharmacy, drugstore, chemist, otc, over the counter, vaccine,
      vaccination, painkiller, biotech, clinical trial, drugmaker, pill, rx, antibiotic, inhaler, ibuprofen, pfizer,
      moderna, astrazeneca, novartis, tylenol, advil, walgreens, aspirin, analgesic, immunization, immunisation,
      medicinal, drug brand, drug maker, new drug
    broader: medicine
  dental:
    synonyms:
      dentist, teeth, toothpaste, toothbrush, oral care, orthodontic, aligner, whitening, braces, mouthwash, floss,
      colgate, denture, tooth, dentistry, orthodontist
    broader: medicine
  eye care:
    synonyms: optician, eyewear, eyeglasses, contact lens, spectacles, optometrist, glasses, eye test, lasik, eyesight,
      varifocal, reading glasses, eye exam, cataract
    broader: medicine
  allergies:
    synonyms: allergy, hay fever, hayfever, antihistamine, sneezing, sneezy, allergy sufferer, pollen count
    broader: medicine
    related: weather
  hearing:
    synonyms: hearing aid, hearing loss, audiology, hearing test, audiologist, hard of hearing, deaf, tinnitus
    broader: medicine
    related: seniors
  womens health:
    synonyms:
      women health, menopause, fertility, period care, menstrual, femtech, ivf, tampon, menstruation, contraception,
      contraceptive, birth control, perimenopause, hot flush, hot flash, hrt, pelvic floor, period pain, egg freezing
    broader: medicine
    related: women
  senior care:
    synonyms:
      elder care, care home, assisted living, home care, nursing home, mobility aid, stairlift, healthy aging, healthy
      ageing, retirement community, retirement home, senior living, medical alert, mobility scooter, walk in tub, in
      home care, caregiving, memory care, ageing parent, aging parent, elderly parent, hospice, fall detection, aged
      care
    broader: medicine
    related: seniors
  food and drink:
    synonyms: food and beverage, gastronomy, culinary, fmcg, cpg, consumer packaged goods, iab8
  food:
    synonyms:
      foodie, eating, meal, dinner, lunch, breakfast, cuisine, gourmet, dish, flavour, flavor, tasty, delicious, italian
      food, mexican food, indian food, chinese food, asian food, thai food, japanese food, eat, eater, edible,
      gastronome, epicure, supper, appetizer, halal, kosher, food lover, salad, noodle, curry, steak, nestle, kraft,
      heinz, danone
    broader: food and drink
    related: cooking, groceries
  cooking:
    synonyms: cook, recipe, home cook, chef, cookery, cookbook, meal planning, meal prep, ingredient, weeknight dinner,
      cooking show, home cooking, cooking contest, cook along, cooked, home cooked, homemade, cookalong, sous vide,
      masterchef, food network, cuisine lover, kochen, rezepte, recetas, cocina, recettes, ricette, receitas, midweek
      meal, weeknight, dinner party, dinner idea, test kitchen, batch cooking, leftovers, roast,
      marinade, stock cube, from scratch, entertaining at home, one pan
    broader: food
    related: kitchenware, groceries
  baking:
    synonyms:
      bake, baker, bakery, cake, bread, pastry, dessert, flour, baked, sourdough, cookie dough, cupcake, bake off,
      pie, dough, loaf, pancake, yeast, icing, frosting, brownie, muffin, cookie recipe
    broader: cooking
  barbecue:
    synonyms: bbq, grilling, grill, cookout, charcoal, smoker grill, pellet grill, brisket, pitmaster, griddle
    broader: cooking
  meal kits:
    synonyms:
      meal kit, recipe box, meal box, meal subscription, meal delivery, ready meal, dinner kit, hellofresh, hello fresh,
      blue apron, gousto
    broader: cooking
    related: groceries, food delivery
  groceries:
    synonyms: grocery, grocer, supermarket, weekly shop, food shopping, pantry, main shopper, grocery delivery, grocery
      shopper, shopping list, tesco, kroger, aldi, lidl, sainsbury, safeway, instacart, carrefour, convenience store,
      egg, poultry, beef, pork, bacon, sausage, ketchup, mayonnaise, seasoning, granola, oatmeal, peanut butter,
      honey, fresh produce, big shop, grocery run, grocery aisle, on shelf, trolley, basket size, store cupboard, own
      brand, private label, hot sauce, salsa
    broader: food
    narrower:
      pasta, olive oil, sauce, condiment, spice, cereal, dairy, cheese, yogurt, yoghurt, milk, butter, meat, seafood,
      fruit, vegetable, frozen food, soup, rice
    related: cooking, retail media, shopping, families
  snacks:
    synonyms:
      snack, snacking, crisps, potato chips, candy, sweets, chocolate, confectionery, biscuit, ice cream, popcorn,
      chewing gum, chips, pretzel, nuts, gummy, granola bar, doritos, oreo, cadbury, hershey, pringles
    broader: food
    related: video games, movies, sports
  restaurants:
    synonyms: restaurant, dining, dine, diner, eating out, eatery, bistro, cafe, fine dining, michelin, brunch, sushi,
      steakhouse, pizzeria, brasserie, restaurateur, opentable, table booking, book a table, tasting menu, food scene,
      eat out
    broader: food
    related: local, nightlife
  fast food:
    synonyms: qsr, quick service restaurant, burger, pizza, fried chicken, drive thru, junk food, hfss, taco, sandwich,
      mcdonalds, mcdonald, kfc, burger king, wendys, taco bell, dominos, chipotle, popeyes, fries, chicken wings,
      burrito, value menu, fast casual, donut, doughnut
    broader: restaurants
    related: sports, video games, young adults, comedy
  food delivery:
    synonyms: takeaway, takeout, delivery app, order in, doordash, uber eats, deliveroo, grubhub, just eat
    broader: restaurants
    related: video games, sports, young adults, tv shows
  plant based:
    synonyms: vegan, vegetarian, meat free, dairy free, meatless, oat milk, flexitarian, veggie, meat alternative, dairy
      alternative, cheese alternative, tofu, almond milk, soy milk, animal products, beyond meat, cruelty free
    broader: food
    related: nutrition, sustainability
  organic food:
    synonyms: organic, farm to table, natural food, whole foods
    broader: food
    related: sustainability, nutrition
  drinks:
    synonyms: drink, beverage
    broader: food and drink
  soft drinks:
    synonyms:
      soda, cola, fizzy drink, juice, smoothie, sparkling water, bottled water, lemonade, kombucha, non alcoholic,
      alcohol free, mocktail, coca cola, coke, pepsi, sprite, fanta, iced tea, mineral water, seltzer, tonic water, zero
      proof
    broader: drinks
    related: music, sports, young adults
  energy drinks:
    synonyms: sports drink, hydration, red bull, monster energy, gatorade, powerade
    broader: drinks
    related: esports, action sports, fitness, video games, sports, young adults
  coffee:
    synonyms:
      espresso, latte, barista, coffee shop, cold brew, tea, coffee machine, coffee roaster, coffee bean, caffeine,
      starbucks, nespresso, cappuccino, dunkin, matcha, coffee pod, roastery, roaster, flat white, single origin, pour
      over
    broader: drinks
    related: morning
  alcohol:
    synonyms:
      alcoholic, alcoholic drink, alcoholic beverage, booze, liquor, drinker, adult beverage, drinks brand, happy
      hour, boozy, tipple, liquor store, off licence, diageo, alkohol, alcool, alcol, alcolici, bebidas alcoholicas,
      iab8 5, drunk, hangover
    broader: drinks
    related: nightlife, restaurants, food, music
    restricted: true
    sensitive: true
  beer:
    synonyms:
      lager, ale, ipa, craft beer, brewery, brewer, stout, cider, hard seltzer, homebrew, homebrewing, home brewing,
      hops, pilsner, pint, taproom, brewpub, microbrewery, heineken, budweiser, bud light, guinness, carlsberg, coors,
      stella artois, modelo, peroni, white claw, bier, cerveza, biere, birra, cerveja, brewing, keg, six pack, tap
      list, pale ale
    broader: alcohol
    related: sports
  wine:
    synonyms:
      winery, vineyard, champagne, prosecco, sommelier, sparkling wine, wine tasting, vintner, merlot, chardonnay,
      pinot, cabernet, sauvignon, rioja, bordeaux, wine cellar, moet, wein, vino, vinho, iab8 18, wine club, cellar
      door, shiraz, malbec, riesling, rose wine, tasting notes, wine pairing
    broader: alcohol
    related: food
  spirits:
    synonyms:
      whisky, whiskey, bourbon, scotch, single malt, vodka, gin, rum, tequila, brandy, cognac, liqueur, distillery,
      distiller, cocktail, mixology, aperitif, mezcal, vermouth, martini, margarita, bartender, smirnoff, absolut,
      bacardi, jack daniels, jack daniel, johnnie walker, jameson, hennessy, baileys, captain morgan, aperol, campari,
      grey goose, tanqueray, dram, cask, negroni, spritz, highball, agave
    broader: alcohol
    related: nightlife, luxury
  travel:
    synonyms:
      traveller, traveler, travelling, traveling, trip, vacation, holiday, holidaymaker, getaway, tourism, tourist,
      tourist board, destination, itinerary, sightseeing, tour operator, travel agent, wanderlust, abroad, city break,
      weekend break, package holiday, staycation, travel guide, iab20, jet setter, globetrotter, travel booking,
      booking site, tour guide, holiday booking, vacationer, vacationing, honeymooner, excursion, overseas, bucket
      list, expedia, tripadvisor, booking com, dmo, visitors bureau, layover, travel agency, hertz, amtrak, eurostar,
      ferry, reisen, urlaub, viajes, voyages, viaggi, viagens, fares, where to go, escorted tour, guided tour, long
      weekend, weekend away, time off, pto, visitor economy, shoulder season, half board, sunseeker, rail pass,
      stopover, trip planner, trip planning, jet lag
    narrower: luggage, suitcase, passport, car rental, car hire, road trip, rail travel
    related: lifestyle
  air travel:
    synonyms:
      airline, flights, airfare, airport, flying, flyer miles, air miles, frequent flyer, long haul, aviation, plane
      ticket, in flight, airways, air carrier, nonstop flight, low cost carrier, ryanair, easyjet, lufthansa,
      emirates, jetblue, qantas, british airways, american airlines, aircraft, airplane, aeroplane, direct flight, new
      route, legroom, premium economy, points and miles, boarding pass, cabin crew
    broader: travel
  hotels:
    synonyms:
      hotel, resort, accommodation, lodging, hospitality, vacation rental, holiday rental, holiday let, hostel, bed
      and breakfast, villa, all inclusive, airbnb, vrbo, marriott, hilton, hyatt, motel, inn, lodge, guesthouse,
      hotelier, room nights, overnight stay, cottage, cabin rental, bnb
    broader: travel
    related: lifestyle
  cruises:
    synonyms: cruise, cruise line, cruising, river cruise, ocean voyage, sailings, shore excursion, stateroom, ocean liner
    broader: travel
    related: seniors
  business travel:
    synonyms:
      business traveller, business traveler, corporate travel, business class, business trip, airport lounge, road
      warrior, lie flat, frequent traveller, frequent traveler
    broader: travel
    related: executives, air travel
  luxury travel:
    synonyms: five star, 5 star, first class, private jet, luxury hotel, luxury resort, boutique hotel, safari
    broader: travel, luxury
    related: affluent, hotels
  family travel:
    synonyms: family holiday, family vacation, theme park, amusement park, days out, family day out, zoo, water park,
      disneyland, disney world, legoland, safari park, wildlife park, holiday park, half term, school
      holidays, school break, day out, day trip, family attraction, soft play, kids club
    broader: travel
    related: families, tickets, parenting
  adventure travel:
    synonyms: backpacking, backpacker, expedition, gap year
    broader: travel
    related: outdoors
  beach:
    synonyms: seaside, tropical, island, beach holiday, winter sun, coastal, seashore
    broader: travel
  outdoors:
    synonyms:
      outdoor, outdoorsy, great outdoors, adventure, adventurer, wilderness, national park, outdoor gear, outdoor
      enthusiast, outdoor apparel, waterproofs, backcountry, patagonia, north face, off grid, trail, outdoor kit,
      outdoor clothing, all weather, bushcraft, overlanding
    related: travel, nature, fitness
  hiking:
    synonyms:
      hike, hiker, trekking, hiking trail, rambling, hillwalking, mountaineering, climbing, climber, mountain, hiking
      boot, backpack, trek, walking boots, rucksack, alpine, bouldering, walking route, fell walking, waterproof
      jacket, rain jacket, rain shell, base layer, trailhead, bushwalking, thru hike, tramping, gore tex
    broader: outdoors
  camping:
    synonyms:
      camper, tent, campsite, campground, glamping, caravan, rv, campervan, motorhome, sleeping bag, campfire, camp
      stove, van life, caravanning, rver
    broader: outdoors
  fishing:
    synonyms: angler, angling, fly fishing, fisherman, fishermen, trout, bass fishing, rod and reel, fishfinder
    broader: outdoors
  hunting:
    synonyms: game hunting, deer hunting, bowhunting, deer season, waterfowl, camo, whitetail, trail camera
    broader: outdoors
  boating:
    synonyms: boat, sailing, sailor, marina, powerboat, sail, nautical, sailboat, speedboat, maritime
    broader: outdoors
  automotive:
    synonyms:
      auto, car, vehicle, automobile, automaker, carmaker, motoring, motorist, driver, motor, dealership, car dealer,
      test drive, showroom, road test, petrolhead, gearhead, iab2, car enthusiast, car brand, car owner, driving test,
      behind the wheel, in car, toyota, ford, honda, chevrolet, chevy, nissan, hyundai, kia, volkswagen, vw, subaru,
      mazda, volvo, renault, peugeot, jeep, horsepower, car maker, car lover, car show, voiture, coche, engine,
      motorway, driveway, motors, mileage, miles per gallon, mpg, ute, estate car, three row, awd, all wheel drive
    narrower: sedan, hatchback, suv, crossover, minivan, convertible, coupe, sports car, classic car
    related: motorsport, commuters, technology
  car buying:
    synonyms:
      car buyer, car shopper, auto intender, auto shopper, new car, used car, car review, car leasing, car finance,
      auto loan, trade in, car listing, pre owned, car purchase, new vehicle, lease deal, carmax, autotrader, carvana,
      part exchange, nearly new, forecourt, dealer visit, next car, car search, certified pre owned, second hand car,
      secondhand car, sticker price, msrp, car valuation
    broader: automotive
    related: in market
  electric vehicles:
    synonyms:
      ev, electric car, electric suv, electric truck, plug in hybrid, hybrid car, phev, ev charging, charging station,
      ev charger, zero emission, e mobility, tesla, rivian, polestar, wallbox, home charger, home charging, electric
      van, battery electric, gone electric, going electric, mile range, range anxiety, charge point, chargepoint, fast
      charging, battery powered car, electric crossover, electric pickup, electric hatchback, go electric
    broader: automotive
    related: sustainability, clean energy, technology
  trucks:
    synonyms: truck, pickup, pickup truck, van, 4x4, off road, commercial vehicle, towing, half ton, truck bed
    broader: automotive
    related: tradespeople, sports, outdoors, country music
  motorcycles:
    synonyms: motorcycle, motorbike, biker, scooter, moped, harley davidson, ducati
    broader: automotive
  car care:
    synonyms:
      auto parts, car parts, tyre, tire, car repair, auto repair, car maintenance, motor oil, mechanic, aftermarket,
      roadside assistance, breakdown cover, car wash, petrol, gasoline, fuel, oil change, brakes, windshield,
      windscreen, car battery, gas station, petrol station, dash cam, goodyear, autozone, mot, servicing, wiper, auto
      glass, collision repair, body shop, snow tire, winter tyre
    broader: automotive
    related: weather
  luxury cars:
    synonyms:
      supercar, premium car, luxury suv, luxury sedan, luxury vehicle, bmw, mercedes, audi, lexus, porsche, ferrari,
      lamborghini, bentley, cadillac, range rover, maserati
    broader: automotive, luxury
    related: affluent
  public transport:
    synonyms:
      public transit, transit, subway, metro, trains, railway, rail, bus, tram, train station, ride hailing, rideshare,
      taxi, uber, lyft, e scooter
    related: commuters
  finance:
    synonyms: financial, financial services, money, fintech, financial institution, finserv, finanzen, finanzas
    related: business news
  personal finance:
    synonyms:
      budgeting, money management, household finances, money saving, financial planning, financial literacy, cost of
      living, money advice, saver, iab13, personal finances, side hustle, save money, saving money, paycheck, payday,
      financial wellness, financial freedom, spending habits, money tips, bills, money matters, money tip, finances,
      credit builder, emergency fund, rainy day fund, switching guide, make ends meet, apy
    broader: finance
  banking:
    synonyms:
      bank, bank account, current account, checking account, savings, savings account, neobank, digital bank, credit
      union, building society, debit card, isa, interest rate, overdraft, banker, high yield savings, online banking,
      mobile banking, wells fargo, barclays, hsbc, citibank, bank of america, capital one, revolut, monzo, jpmorgan,
      deposits, atm, bank branch, cd rate, term deposit, cash isa, direct deposit, switching bonus, tfsa
    broader: personal finance
    related: business news
  credit cards:
    synonyms:
      rewards card, cashback, cash back, balance transfer, credit score, charge card, travel card, amex, american
      express, mastercard, cardholder, card balance, credit report, credit rating
    broader: personal finance
    related: shopping, travel
  loans:
    synonyms:
      loan, lender, lending, borrowing, borrower, personal loan, debt, debt consolidation, student loan, buy now pay
      later, bnpl, payday loan, borrow, financing, line of credit, debt relief, klarna, lend, bankruptcy
    broader: personal finance
  mortgages:
    synonyms: mortgage, home loan, remortgage, refinance, refinancing, home equity, equity release, heloc, down payment,
      mortgage rate, decision in principle, pre approval, preapproval, first home buyer, fixed rate mortgage,
      repayment calculator, mortgage broker, refi
    broader: personal finance
    related: real estate, home buying
  retirement:
    synonyms:
      pension, retire, retiring, 401k, ira, annuity, retirement planning, estate planning, superannuation, social
      security, life after work, downsizing, nest egg, retirement savings, roth, rrsp, inheritance, will writing,
      turning 65, wills, legacy gift, drawdown, annuities, pension pot, super fund, nearly retired, pre retiree,
      funeral plan, final expense, probate
    broader: personal finance
    related: seniors, investing
  tax:
    synonyms: taxation, tax return, tax season, tax filing, tax software, taxpayer, turbotax, irs, tax refund
    broader: personal finance
    related: accounting
  insurance:
    synonyms: insurer, insure, policyholder, underwriting, geico, allstate, state farm, aviva, axa, allianz, insurtech,
      insurance quote, actuary, versicherung, seguros
    broader: finance
    narrower: life insurance, life cover
    related: personal finance, news
  car insurance:
    synonyms: auto insurance, motor insurance
    broader: insurance
    related: automotive
  home insurance:
    synonyms: renters insurance, homeowners insurance, contents insurance
    broader: insurance
    related: homeowners, real estate
  health insurance:
    synonyms: medicare, health plan, medical insurance, health cover, health insurer, medicaid, open enrollment, annual
      enrollment, medicare advantage, dental plan, aetna, bupa
    broader: insurance
    related: health
  travel insurance:
    broader: insurance
    related: travel
  pet insurance:
    broader: insurance
    related: pets
  investing:
    synonyms:
      invest, investor, investment, stocks, stock market, shares, equities, bonds, etf, mutual fund, index fund, hedge
      fund, asset management, asset manager, fund manager, brokerage, broker, trading, trader, financial markets,
      markets, wall street, dividend, commodities, forex, robo advisor, portfolio, market data, day trader, retail
      investor, stock trading, trading app, trading platform, investment fund, ipo, nasdaq, ftse, vanguard, blackrock,
      schwab, robinhood, etoro, fidelity investments, shareholder, stock picks, options trading, treasuries, gold
      bullion, capital markets, investment bank, securities, bloomberg, stockbroker, stock exchange, investment app,
      investable assets, opening bell, closing bell, market open, bull market, bear market, watchlist, ticker, fixed
      income, asx, tsx, dow, self directed
    broader: finance
    related: business news, affluent, news, executives
  wealth management:
    synonyms: wealth, wealth manager, private bank, private banking, financial adviser, financial advisor, family office
    broader: investing
    related: affluent, retirement
  cryptocurrency:
    synonyms:
      crypto, bitcoin, ethereum, blockchain, web3, nft, defi, digital asset, stablecoin, btc, eth, ether, altcoin,
      coinbase, binance, digital coin, digital currency, virtual currency, hardware wallet, self custody, crypto
      exchange, crypto wallet, krypto, criptomonedas, cryptomonnaie, token holder, on chain, onchain, cold storage,
      staking, hodl, seed phrase
    broader: investing
    related: technology
    sensitive: true
  payments:
    synonyms:
      payment, digital wallet, money transfer, remittance, payment processing, card reader, currency exchange, paypal,
      venmo, stripe, western union, send money, sending money, point of sale system, contactless
    broader: finance
    related: ecommerce, small business
  business:
    synonyms: commerce, corporate, industry, iab3, business minded
  business news:
    synonyms:
      economy, economic, economics, financial news, business press, business section, business coverage, business and
      finance, earnings, mergers, inflation, wall street journal, financial times, cnbc, forbes, economist, recession,
      tariff, macroeconomic
    broader: business, news
    related: executives, investing, professionals
  b2b:
    synonyms:
      business to business, enterprise, businesses, companies, account based marketing, abm, trade press, procurement,
      professional services, consulting, consultancy, fortune 500, mid market, enterprise buyer, corporations, deloitte,
      accenture, mckinsey
    broader: business
    related: decision makers, professionals, business news, lead generation
  small business:
    synonyms:
      smb, sme, small firm, small company, local business, main street, franchise, small and medium businesses, mom
      and pop, independent business, independent shop, microbusiness, shopify, squarespace, website builder, small
      shop, small employer, mom and pop shop, cash flow, smbs, small team, sole proprietor, llc
    broader: business
    related: business owners, b2b, accounting, business news
  startups:
    synonyms: startup, start up, scaleup, venture capital, vc, entrepreneurship, private equity, fundraising round, seed
      stage, angel investor, y combinator, accelerator, seed round, early stage, cap table, share option, stock
      option, term sheet, raising money, raising capital, pitch deck, funding round, scale up, bootstrapped
    broader: business
    related: business owners, technology, business news, executives
  leadership:
    synonyms: management, business strategy, corporate strategy, governance, executive education, executive coaching
    broader: business
    related: executives
  accounting:
    synonyms:
      accountancy, bookkeeping, invoicing, payroll, expense management, audit, accounting software, quickbooks, xero,
      accounts payable, corporate card, vat, gst, month end, year end close, expenses, spend management
    broader: business
    related: small business, finance leaders, b2b
  marketing:
    synonyms:
      adtech, martech, seo, public relations, ad agency, advertising industry, email marketing, marketing automation,
      hubspot, mailchimp, advertising agency
    broader: business
    related: b2b
  human resources:
    synonyms:
      hr software, talent management, employee benefits, workforce, workplace, future of work, remote work, hybrid work,
      hris, onboarding, employee engagement
    broader: business
    related: careers, b2b
  logistics:
    synonyms:
      supply chain, freight, shipping, warehouse, warehousing, courier, haulage, trucking, fleet, fedex, dhl, parcel,
      last mile, trucker, cargo, 3pl, fulfilment, fulfillment, forklift, telematics, fleet manager, distribution
      centre, distribution center, exporter, exporting
    broader: business
    related: b2b
  manufacturing:
    synonyms:
      industrial, factory, machinery, engineering, aerospace, chemicals, mining, manufacturing plant, semiconductor,
      cnc, plant manager, shop floor, production line, machine shop, machinist, welding, oem, predictive maintenance
    broader: business
    related: b2b
  construction:
    synonyms: building materials, building trade, civil engineering, heavy equipment, jobsite, job site, building site,
      builders merchant, lumber, timber, excavator, scaffolding, workwear, work boots, trade counter
    broader: business
    related: tradespeople, home improvement
  agriculture:
    synonyms:
      farm, farmer, farming, agribusiness, crop, livestock, tractor, ranch, rancher, agtech, fertiliser, fertilizer,
      grower, cattle, harvest, john deere, dairy farmer, agricultural, farmland, herd, milking, dairy herd, dairy
      farm, tillage, arable, agri, acre, acreage, soybean, corn grower, seed corn, herbicide, fungicide, pesticide,
      irrigation, combine harvester, agronomy, agronomist, grazier, paddock, sheep, calving, lambing, silage, feedlot,
      row crop, smallholder, orchard
    broader: business
    related: rural
  office supplies:
    synonyms: office furniture, office equipment, coworking, printer
    broader: business
    related: small business
  careers:
    synonyms:
      career, job, job seeker, jobseeker, job search, job board, job hunting, job listing, recruitment, recruiting,
      recruit, hiring, vacancy, employment, resume, cv, internship, apprenticeship, employer brand, salary, career
      change, iab4, first job, job interview, graduate scheme, staffing, job opening, job hunter, job candidate,
      applicants, apprentice, unemployed, ziprecruiter, glassdoor, graduate job, career advice, army recruitment,
      unemployment, vocational, trainee, shifts, shift work, sign on bonus, signing bonus, no experience, experience
      necessary, job application, cost per application, cost per hire, open roles, job fair, career fair, retraining,
      new hires, hires, hourly workers, seasonal staff, seasonal workers, looking for work, job ad, job switcher, new
      career, cdl
    related: professionals, online learning, students
  law:
    synonyms:
      legal, law firm, legal services, litigation, personal injury, compliance, regulation, lawsuit, legal advice,
      paralegal, class action, legal tech, courtroom, judiciary, negligence
    related: news, true crime
  technology:
    synonyms:
      tech, high tech, innovation, digital life, iab19, silicon valley, big tech, tech industry, tech news, microsoft,
      technologie, tecnologia, techy
    related: early adopters, science
  consumer electronics:
    synonyms:
      electronics, gadget, consumer tech, personal tech, devices, samsung, sony, charger, power bank, gizmo, e ink,
      tech review, gadget review
    broader: technology
    related: reviews, early adopters, video games
  smartphones:
    synonyms:
      smartphone, phone, mobile phone, cell phone, handset, iphone, tablet, ipad, android phone, phone case, foldable,
      galaxy phone, pixel phone
    broader: consumer electronics
    related: telecom, young adults
  computers:
    synonyms:
      computer, laptop, pc, computing, chromebook, macbook, graphics card, gpu, processor, pc hardware, keyboard, dell,
      lenovo, intel, nvidia, amd, notebook computer, ssd, webcam, ultrabook
    broader: consumer electronics
  audio equipment:
    synonyms: headphone, earbud, earphone, headset, soundbar, hi fi, hifi, loudspeaker, bluetooth speaker, audiophile,
      turntable, bose, sonos, airpods, noise cancelling, noise canceling, speakers
    broader: consumer electronics
    related: music, video games, fitness
  wearables:
    synonyms: wearable, smartwatch, smart watch, smart ring, apple watch, garmin, oura
    broader: consumer electronics
    related: fitness
  smart home:
    synonyms: home automation, iot, internet of things, connected home, smart thermostat, video doorbell, home security,
      security camera, burglar alarm, home alarm, alarm system, smart lock, doorbell, thermostat, alexa, simplisafe,
      adt, break ins, burglars, intruder
    broader: consumer electronics
    related: homeowners, home and garden, true crime
  home cinema:
    synonyms: home theater, home theatre, televisions, tv set, oled, projector, 4k tv
    broader: consumer electronics
  virtual reality:
    synonyms: vr, augmented reality, mixed reality, metaverse
    broader: consumer electronics
    related: video games
  enterprise technology:
    synonyms: enterprise it, enterprise tech, information technology, business technology, digital transformation, it
      infrastructure, it services, b2b tech
    broader: technology
    related: it decision makers, b2b, developers
  business software:
    synonyms:
      software, saas, enterprise software, crm, erp, productivity, collaboration tool, project management, workflow,
      video conferencing, salesforce, sap, oracle, adobe, helpdesk, e signature, software platform, productivity app
    broader: enterprise technology
    related: small business, b2b, decision makers, business news
  cloud computing:
    synonyms:
      cloud, data center, data centre, web hosting, server, networking, cloud storage, backup, aws, azure, hosting,
      iaas, multicloud, hybrid cloud, cdn, serverless, domain name
    broader: enterprise technology
  cybersecurity:
    synonyms:
      cyber crime, cyber security, cyber, infosec, information security, security software, security team, ransomware, malware,
      antivirus, firewall, vpn, password manager, phishing, zero trust, data breach, identity theft, endpoint
      security, network security, hacker, hacking, encryption, online privacy, data privacy, fraud prevention, scam,
      threat detection, siem, nordvpn, norton, mcafee, crowdstrike, password, hack, data security, threat
      intelligence, pen test, penetration testing, breach, mfa, edr, zero day, soc 2
    broader: enterprise technology
    related: it decision makers, b2b
  data analytics:
    synonyms:
      analytics, big data, business intelligence, data science, database, data warehouse, sql, postgres, data platform,
      data pipeline, snowflake, etl
    broader: enterprise technology
  software development:
    synonyms: coding, devops, developer tool, open source, api, web development, programming language, kubernetes,
      observability, javascript, python, no code, low code, github, gitlab, sdk, ci cd, source code, codebase,
      debugging, backend, frontend, docker, linux, hackathon, ide, pull request, code review, microservices,
      typescript, compiler, ship code, repo
    broader: technology
    related: developers, enterprise technology
  artificial intelligence:
    synonyms:
      ai, machine learning, generative ai, genai, llm, chatbot, deep learning, robotics, robot, automation, chatgpt,
      openai, copilot, ai assistant, ai agent, neural network
    broader: technology
    related: enterprise technology, developers
  telecom:
    synonyms:
      telco, telecommunications, broadband, fibre, fiber internet, internet provider, isp, 5g, mobile network, mobile
      carrier, wireless carrier, phone plan, data plan, sim, wifi, wi fi, prepaid wireless, prepaid plan, mobile plan,
      wireless plan, esim, roaming, verizon, t mobile, vodafone, comcast, xfinity, home internet, internet service,
      cellular, unlimited data, mvno, prepaid, router, mobile operator, cell plan, full fibre, full fiber, gigabit,
      buffering, mbps, nbn, sim only, family plan, unlimited plan, internet plan
    broader: technology
    related: smartphones, utilities, entertainment, sports, movers, video games, consumer electronics
  video games:
    synonyms:
      gaming, gamer, game, videogame, computer game, game studio, game publisher, gameplay, multiplayer, rpg, mmo,
      first person shooter, battle royale, indie game, twitch, game streamer, fortnite, minecraft, roblox,
      walkthrough, game launch, games console, in game item, loot, speedrun, shooter, fps, co op game, open world,
      role playing game, platformer, dlc, battle pass, game pass, steam deck, call of duty, league of legends,
      pokemon, ubisoft, activision, electronic arts, discord, game developer, videospiele, videojuegos, jeux video,
      arcade, online player, pegi, esrb, wishlist on steam, roguelike, sandbox game, loot box, game trailer, patch
      notes
    broader: entertainment
    related: gaming channel, young adults, technology
  esports:
    synonyms: e sports, esport, competitive gaming, pro gaming, gaming tournament
    broader: video games
    related: live stream, gen z
  console games:
    synonyms:
      console, playstation, xbox, nintendo, ps5, pc gaming, pc game, gaming pc, gaming laptop, gaming headset, aaa,
      nintendo switch, gaming chair, gaming mouse, gaming monitor
    broader: video games
  mobile games:
    synonyms:
      mobile gaming, mobile gamer, casual game, casual gamer, casual gaming, hypercasual, hyper casual, free to play,
      match 3, candy crush, idle game, puzzle game
    broader: video games
    related: rewarded, in app, puzzles
  entertainment:
    synonyms:
      showbiz, pop culture, popular culture, entertaining, iab1, streaming fans, fan culture, entertainment news,
      entertainment fan, unterhaltung, entretenimiento
  movies:
    synonyms:
      movie, film, cinema, moviegoer, cinemagoer, filmgoer, cinephile, box office, blockbuster, hollywood, trailer,
      theatrical release, film studio, premiere, oscars, film festival, movie theater, movie night, movie lover, film
      lover, western movie, rom com, romcom, action movie, feature film, sequel, box office hit, screenplay,
      filmmaker, in theatres, opening weekend, sundance, cannes, indie film, marvel, warner bros, imax, film buff,
      peliculas, kino, actor, actress, filmmaking, action film, showtimes, big screen release, wide
      release, matinee, horror film, studio release
    broader: entertainment
    related: tv shows, cinema channel
  tv shows:
    synonyms: tv series, television series, television show, series, drama, sitcom, soap opera, box set, binge, binge
      watching, season finale, scripted, streaming service, original series, talk show, game show, telenovela,
      prestige drama, period drama, costume drama, miniseries, rerun, classic tv, netflix, hulu, hbo, paramount plus,
      disney plus, prime video, binge watcher, bingeing, bingeable, binge worthy, new season, hit show, hit series,
      limited series, emmy, showrunner, tv fan, tv drama, season two, new series, season premiere, episode recap, what
      to watch
    broader: entertainment
    related: movies, television, celebrities
  reality tv:
    synonyms:
      reality show, unscripted, talent show, reality series, dating show, competition show, competition series, love
      island, bachelorette, real housewives, big brother, kardashian, contestant, reality programming
    broader: tv shows
    related: celebrities
  documentaries:
    synonyms: documentary, docuseries, factual, nonfiction series, nature documentary
    broader: entertainment
    related: science, history, nature
  comedy:
    synonyms:
      comedian, stand up, standup, humour, humor, funny, satire, meme, comedic, laugh, laughter, sketch show, improv,
      late night show, hilarious, joke, prank, lighthearted, witty, parody, satirical, comical
    broader: entertainment
    related: young adults
  science fiction:
    synonyms: sci fi, scifi, fantasy, superhero, comic, comic book, fandom, cosplay, star wars, star trek, supernatural,
      dystopian, comic con, dragon, wizard, alien
    broader: entertainment
    related: movies, video games
  anime:
    synonyms: manga, k pop, kpop, k drama
    broader: entertainment
    related: gen z, video games
  horror:
    synonyms: thriller, slasher, zombie, scary, suspense, paranormal, spooky, creepy, haunted, ghost, vampire, chilling,
      frightening, scare, nightmare, eerie, fright, haunting
    broader: entertainment
    related: movies, true crime
  true crime:
    synonyms:
      murder mystery, crime drama, detective, cold case, crime series, crime story, mystery, serial killer, unsolved,
      whodunit, whodunnit, sleuth, forensic, heist, police procedural, crime novel, crime thriller, crime fiction,
      reinvestigation, missing person, disappearance
    broader: entertainment
    related: crime, documentaries, books
    sensitive: true
  celebrities:
    synonyms:
      celebrity, celeb, gossip, red carpet, royal family, royals, tabloid, awards season, awards show, paparazzi,
      hollywood stars, met gala, grammys, famous people
    broader: entertainment
    related: fashion
  music:
    synonyms:
      musician, band, album, song, singer, record label, dj, vinyl, music video, musical instrument, guitar, piano,
      top 40, chart hits, songwriter, music lover, karaoke, sing along, spotify, apple music, tunes, rapper, pop star,
      hit music, new single, lyrics, soundtrack, r and b, rnb, classic rock, alternative rock, punk, blues, gospel,
      reggae, techno, oldies, adult contemporary, music fan, musik, musica, musique, choir, composer, violin,
      guitarist, pianist, drummer, melody, vocalist, orchestral, rock band, rock station, rock fan, classical, new
      music, debut album, listening party
    broader: entertainment
    narrower:
      hip hop, rap, pop music, rock music, rock and roll, country music, jazz, classical music, electronic music, dance
      music, indie music, latin music, reggaeton, heavy metal
    related: streaming audio, radio, young adults
  concerts:
    synonyms:
      concert, gig, live music, music festival, festival, festival goer, on tour, tour dates, coachella, glastonbury,
      live nation, arena tour, stadium tour, concertgoer, weekender, headliner, headline act, presale, amphitheater,
      amphitheatre, music venue, wristband
    broader: music
    related: tickets
  tickets:
    synonyms: ticket, ticketing, things to do, event listing, what on, going out, ticketmaster, stubhub, eventbrite, box
      office tickets, whats on, weekend plans, event guide, events calendar
    broader: entertainment
    related: local, concerts
  nightlife:
    synonyms: nightclub, clubbing, pub, bars, night out, party goer
    broader: entertainment
    related: alcohol, young adults
  family entertainment:
    synonyms:
      cartoon, animation, animated series, family film, family movie, animated film, animated movie, disney, pixar,
      dreamworks, animated, pg rated, pg film, pg movie, pg 13, family viewing, family programming, family show, all
      ages
    broader: entertainment
    related: children, families, toys
  kids entertainment:
    synonyms:
      kids show, kids tv, children tv, kids content, children content, children programming, kids programming, kids
      channel, nursery rhyme, bedtime story, storytime, kids game, kids app, nickelodeon, cartoon network, sesame
      street, peppa pig, paw patrol, cocomelon, bluey, children show, children channel, kids cartoon, kids video,
      preschool show, kids podcast, children media, children programme, kids programme, children television, kids
      television, saturday morning cartoon, children audio, kids audio
    broader: family entertainment
    related: children, families, toys
    ages: 0-12
  arts and culture:
    synonyms:
      arts, art, culture, cultural, artist, museum, gallery, exhibition, painting, sculpture, heritage, art lover,
      culture vulture, highbrow, cultured, curator, contemporary art, artistic, mural, sculptor
    related: books, affluent
  performing arts:
    synonyms: theatre, theater, opera, ballet, dance, orchestra, symphony, broadway, west end, musical, theatregoer,
      theatergoer, playwright, stage play, philharmonic, recital, stage show, choreography, dancer, cabaret, theatrical
    broader: arts and culture
    related: tickets
  books:
    synonyms:
      book, novel, author, literature, literary, fiction, non fiction, nonfiction, bestseller, bookshop, bookstore,
      book club, bookworm, ebook, e reader, audiobook, poetry, memoir, paperback, avid reader, well read, novelist,
      book lover, book review, kindle, audible, publishing house, hardcover, library, booktok, literary festival,
      poem, poet, biography, autobiography, writer, hardback, hardcover release, page turner, debut novel, romantasy,
      reading list, tbr, bookseller
    broader: arts and culture
    related: education, puzzles
  design:
    synonyms: graphic design, architecture, typography
    broader: arts and culture
    related: interior design
  photography:
    synonyms: photographer, camera, photo, lens, dslr, mirrorless, drone, videography, nikon, gopro, photograph, photographic
    broader: arts and culture
    related: consumer electronics
  history:
    synonyms:
      historical, historian, genealogy, ancestry, archaeology, family tree, world war, medieval, ancient, historic,
      prehistoric, antiquity, archaeological
    broader: arts and culture
    related: documentaries, books
  hobbies:
    synonyms: hobby, hobbyist, pastime, leisure, iab9
  crafts:
    synonyms: crafting, crafter, handmade, knitting, sewing, crochet, quilting, scrapbooking, pottery, art supplies,
      woodworking, etsy, yarn, embroidery, cricut, knitter, quilter, maker community, needlework, fabric store, sewing
      machine
    broader: hobbies
    related: diy
  puzzles:
    synonyms:
      puzzle, crossword, sudoku, word game, trivia, brain game, brain training, jigsaw, chess, solitaire, wordle,
      puzzler, brain teaser, brainteaser, quiz game
    broader: hobbies
    related: mobile games, seniors
  board games:
    synonyms: tabletop, card game, trading card, dungeons and dragons
    broader: hobbies
    related: toys
  collecting:
    synonyms: collector, collectible, antique, memorabilia, auction house
    broader: hobbies
  astrology:
    synonyms: horoscope, zodiac, tarot
    broader: hobbies
  toys:
    synonyms: toy, doll, action figure, lego, building blocks, plush, stuffed animal, playset, toymaker, playtime,
      construction set, toy store, toy shop, toy brand, building set, ride on toy, barbie, hasbro, mattel, hot wheels,
      fisher price, teddy bear, nerf, play doh, playmobil, spielzeug, juguetes, jouets, train set, wooden toy, stem
      kit, science kit, craft kit, plushie, dollhouse, toy box
    related: children, kids entertainment, parents, families, family entertainment
  parenting:
    synonyms:
      parenthood, raising children, raising kids, family life, childcare, daycare, child development, motherhood,
      fatherhood, iab6, family advice, school run, babysitter, babysitting, nanny, potty training, parental, parental
      controls, school gate, packed lunch, lunch box, tantrum, screen time, pocket money, playdate, carpool, summer
      camp, after school
    related: parents, families
  pregnancy:
    synonyms:
      pregnant, maternity, prenatal, antenatal, expecting, childbirth, baby shower, trimester, due date, postpartum,
      midwife, baby registry, expectant, mum to be, mom to be, baby on the way, ultrasound
    broader: parenting
    related: new parents, babies
  babies:
    synonyms: baby, newborn, infant, diaper, nappy, stroller, pushchair, pram, baby food, baby formula, breastfeeding,
      weaning, crib, cot, car seat, pampers, huggies, baby monitor, baby wipes, infant formula, teething, bassinet,
      high chair, baby carrier, nappies, onesie, babygrow, swaddle, sleep regression, night feed, breast pump, buggy,
      first steps, diaper bag
    broader: parenting
    related: new parents, pregnancy, families, parents
  child safe:
    synonyms:
      coppa, kid safe, kidsafe, child friendly, kid friendly, safe for kids, safe for children, age appropriate, gdpr
      k
    related: children, brand safe
    ages: 0-12
  education:
    synonyms:
      educational, learning, learn, learner, study, studying, academic, edtech, lesson, curriculum, iab5, educate,
      educating, teach, teaching, bildung, educacion
  schools:
    synonyms: school, classroom, homework, k 12, k12, tutoring, tutor, exam, revision, test prep, maths, math, phonics,
      literacy, stem, homeschool, sat prep, gcse, a levels, private school, school district, textbook, teacher
      resources, algebra, arithmetic, mathematics
    broader: education
    related: parents, teachers, children
  back to school:
    synonyms: school supplies, school uniform, new school year, new term, stationery, lunchbox
    broader: schools
    related: parents, shopping, students
  higher education:
    synonyms:
      university, college, degree, admissions, enrolment, enrollment, scholarship, mba, business school, graduate
      school, study abroad, college prep, college bound, college application, open day, prospective student, tuition,
      alumni, masters degree, bachelor degree, phd, law school, community college, financial aid, ucas, diploma,
      doctorate, enroll, enrol, fraternity, clearing, results day, campus visit, campus tour, fafsa, undergraduate
      degree, postgraduate degree, semester, atar, prospectus
    broader: education
    related: students, careers, young adults, teenagers
  online learning:
    synonyms:
      online course, e learning, elearning, course, bootcamp, certification, upskilling, reskilling, professional
      development, lifelong learning, distance learning, coursera, udemy, masterclass, skillshare, online class, online
      degree, mooc, continuing education
    broader: education
    related: careers, technology, professionals
  language learning:
    synonyms: learn a language, language app, language course, language school, duolingo, babbel, rosetta stone, fluent,
      fluency, learn spanish, learn french, learn english, esl
    broader: education
    related: travel
  science:
    synonyms:
      scientific, scientist, physics, biology, chemistry, laboratory, astronomy, space exploration, nasa, outer space,
      iab15, researcher, telescope, neuroscience, genetics, spacex, curious minds, astronaut, astronomer, physicist,
      biologist, planetarium, spacecraft
    related: technology, education, documentaries
  nature:
    synonyms: wildlife, animal, birdwatching, birding, conservation, biodiversity, ocean, forest, natural history, bird,
      ecology, habitat, naturalist, rainforest, endangered species
    related: outdoors, sustainability, documentaries, science
  sustainability:
    synonyms:
      sustainable, eco, eco friendly, eco conscious, environmental, environmentally, the environment, climate, climate
      change, carbon, net zero, emissions, recycling, recycled, zero waste, ethical, esg, green living, plastic free,
      reusable, planet, circular economy, fair trade, environmentalist, eco minded, environmentally conscious, green
      minded, low carbon, carbon offset, secondhand, resale, compostable, biodegradable, refillable, upcycled, carbon
      neutral, carbon footprint, pollution, global warming, b corp, eco warrior, environmentally friendly,
      decarbonisation, decarbonization, nachhaltigkeit, recycle, ecological, recyclable, go green, greener, peat free,
      second hand, preloved, pre loved, thrift, thrifting, plastic waste, landfill
    related: nature, electric vehicles, science, documentaries
  clean energy:
    synonyms:
      renewable, renewable energy, green energy, solar, solar panel, wind power, heat pump, energy efficiency, energy
      efficient, home battery, cleantech, energy transition, photovoltaic, wind farm, wind turbine, solar power,
      hydrogen, geothermal, battery storage, rooftop solar, solar install, air source, ground source, electrification,
      net metering, retrofit
    broader: sustainability, utilities
    related: homeowners, home improvement
  utilities:
    synonyms:
      utility, energy, energy supplier, energy bill, electricity, oil and gas, power company, household bills, gas
      bill, electric bill, natural gas, fossil fuel, power grid, smart meter, energy provider, energy company, power
      bill, heating bill, utility bill, kilowatt, kwh
    related: homeowners, personal finance
  news:
    synonyms:
      journalism, journalist, headline, current affairs, current events, newsroom, newspaper, reporting, bulletin,
      iab12, cnn, bbc news, reuters, fox news, new york times, washington post, newsreader, news junkie, well
      informed, stay informed, informed citizens, reporter, news anchor, talk radio, news talk, nachrichten, noticias,
      actualites, notizie, nieuws, correspondent, newscaster, newsworthy
    narrower: world news, international news, national news, investigative journalism
  breaking news:
    synonyms:
      hard news, developing story, live news, news alert, rolling news, headline news, live blog, top stories, news
      wire, newswire, front line reporting, newscast
    broader: news
    related: crime, conflict, disasters, politics
  opinion:
    synonyms: op ed, commentary, columnist, editorial column, editorials, pundit, essay, think piece
    broader: news
    related: politics
  politics:
    synonyms:
      political, election, voter, voting, ballot, politician, congress, parliament, senate, partisan, referendum,
      political candidate, white house, westminster, geopolitics, democrat, republican, gop, senator, governor, mayor,
      presidential, midterm, primaries, super pac, capitol hill, get out the vote, vote, electoral, electorate, ballot
      measure, left wing, right wing, conservative, liberal, politik, politica, politique, politiek, iab11 4, mayoral,
      gubernatorial, candidacy, congressman, congresswoman, parliamentary, democracy, bipartisan, constituency,
      turnout, prime minister, president, activist, minister, cabinet minister, holyrood, downing street, statehouse,
      state legislature, campaign trail, polling, pollster, councillor, by election, swing state, lobby correspondent
    broader: news
    related: government, policymakers, local news, opinion
    sensitive: true
  local news:
    synonyms: regional news, community news, local paper, city news, metro news
    broader: news, local
  weather:
    synonyms:
      forecast, weather forecast, storm, rain, snow, temperature, heatwave, pollen, weather triggered, cold snap, frost,
      blizzard, hurricane, rainy, snowfall, uv index, umbrella, raincoat, meteorologist, hot weather, cold weather,
      thunderstorm, tornado, snowstorm, rainfall, drought, flood, monsoon
    related: local news
  local:
    synonyms:
      locally, regional, neighbourhood, neighborhood, community, nearby, near me, hometown, residents, city guide,
      classifieds, local area, local audience, in town
    related: geotargeting
  government:
    synonyms:
      public sector, public policy, public affairs, advocacy, lobbying, public service, public information, council,
      civic, defence, defense, iab11, trade association, think tank, legislation, legislative, lobbyist, policy
      debate, town hall, federal, municipal, psa, public service announcement, public awareness, census, ministry,
      government agency, legislature, municipality, governmental, trade body, industry body, industry association,
      regulatory, appropriations, public comment
    related: policymakers, politics, news, local news
  charity:
    synonyms: charitable, non profit, nonprofit, not for profit, ngo, donation, donor, donate, fundraising, fundraiser,
      philanthropy, volunteer, volunteering, good cause, social impact, humanitarian, appeal for donations, food bank,
      legacy giving, animal welfare, unicef, red cross, oxfam, givers, giving tuesday, cause marketing, disaster
      relief, philanthropic, philanthropist, generosity, homelessness, poverty, refugee, regular giving, monthly
      giving, year end giving, gift aid, bequest, legacies, sponsor a child, telethon, emergency appeal, good causes
    related: news, documentaries, sustainability
  religion:
    synonyms:
      religious, faith, church, christian, bible, muslim, islam, jewish, hindu, buddhist, spirituality, worship, prayer,
      iab23, catholic, evangelical, mosque, synagogue, sermon, faith based, spiritual, devotional, biblical, clergy,
      congregation, pastor, rabbi, scripture, theology
    related: families
    sensitive: true
  lifestyle:
    synonyms: modern living, trending
    related: fashion, beauty, food, home and garden, wellness, travel
  fashion:
    synonyms: clothing, clothes, apparel, outfit, wardrobe, style, stylish, fashionista, runway, catwalk, fashion week,
      womenswear, menswear, kidswear, boutique, iab18, fast fashion, trendsetter, fashion forward, zara, uniqlo,
      shein, asos, levis, vogue, garment, t shirt, shirt, sweater, coat, loungewear, plus size, fashionable, trendy,
      chic, ootd, styling, new collection, fall collection, spring collection, moda, gown, skirt, blouse, attire,
      textile, glamour, trousers, capsule wardrobe, lookbook, high street fashion, tailored suit, blazer,
      occasionwear, try on
    narrower: dress, denim, jeans, knitwear, outerwear, jacket, lingerie, underwear, swimwear, sunglasses, vintage clothing
    related: beauty, shopping, lifestyle, celebrities, reality tv, influencer
  footwear:
    synonyms: shoe, boots, heels, sandal, loafer, slipper, crocs, insole, stiletto
    broader: fashion
  streetwear:
    synonyms: sneaker, trainers, sneakerhead, hoodie, street style, sneaker drop, hypebeast, air jordan
    broader: fashion
    related: gen z, music, footwear, basketball, hip hop
  sportswear:
    synonyms:
      activewear, athleisure, athletic wear, athletic apparel, sports apparel, gym wear, leggings, sporting goods,
      sports equipment, sports gear, team jersey, running shorts, yoga pants, football boots, cleats, replica kit, nike,
      adidas, puma, under armour, lululemon, reebok, new balance, gymshark, sports bra, sports brand
    broader: fashion
    related: fitness, sports
  jewellery:
    synonyms:
      jewelry, jeweller, jeweler, diamond, necklace, bracelet, earring, cartier, tiffany, gemstone, pendant, lab grown
      diamond, carat, rings, fine jewelry, fine jewellery
    broader: fashion
    related: luxury, gifts, weddings
  luxury fashion:
    synonyms:
      couture, haute couture, high fashion, designer fashion, designer label, designer brand, handbag, leather goods,
      fashion house, gucci, prada, chanel, louis vuitton, dior, hermes, burberry, balenciaga, cashmere, atelier
    broader: fashion, luxury
  beauty:
    synonyms:
      cosmetic, personal care, salon, toiletries, deodorant, body care, sephora, ulta, loreal, oreal, estee lauder,
      maybelline, clinique, glam, glow up, grwm, beauty routine, body wash, lotion, soap, botox, kosmetik, belleza
    related: fashion, women, wellness, lifestyle, celebrities, reality tv, influencer
  skincare:
    synonyms:
      skin care, moisturiser, moisturizer, serum, sunscreen, spf, anti aging, anti ageing, acne, cleanser, face cream,
      retinol, wrinkle, complexion, dry skin, sensitive skin, oily skin, sunblock, sun cream, face mask, cerave,
      neutrogena, nivea, olay, dermatologist
    broader: beauty
  makeup:
    synonyms:
      make up, lipstick, mascara, eyeliner, eyeshadow, concealer, nail polish, manicure, lip gloss, blush, lashes, nail
      art, bronzer
    broader: beauty
  haircare:
    synonyms:
      hair care, hair, shampoo, conditioner, hairstyle, hair colour, hair color, hair dye, hair loss, hair dryer,
      hairdresser, hairstylist, curly hair, straightener, haircut, scalp
    broader: beauty
  fragrance:
    synonyms: perfume, cologne, scent, aftershave
    broader: beauty
    related: luxury, gifts
  mens grooming:
    synonyms: grooming, shaving, razor, beard, barber, gillette, shaver, trimmer, shave, stubble
    broader: beauty
    related: men
  luxury:
    synonyms:
      luxurious, luxe, high end, deluxe, opulent, finer things, luxury goods, luxury brand, connoisseur, tailoring, fine
      art, ultra luxury, lavish, exclusive clientele, discerning, first class living, concierge, members club, luxus,
      lujo
    related: affluent, premium, fashion, luxury travel, arts and culture
  luxury watches:
    synonyms:
      watches, watchmaker, timepiece, wristwatch, horology, swiss watch, luxury watch, watch brand, chronograph, rolex,
      patek philippe, tag heuer, breitling
    broader: luxury
    related: jewellery, affluent
  yachts:
    synonyms: yacht, yachting, superyacht
    broader: luxury
    related: boating, affluent
  home and garden:
    synonyms: home, house, homemaker, domestic, iab10, housewares, home goods, home living, hgtv
    related: homeowners, lifestyle, diy
  interior design:
    synonyms:
      interiors, decor, home decor, decorating, home design, homeware, home furnishing, soft furnishings, rug, curtain,
      lighting, candle, wallpaper, cushion, lamp, blinds, home styling, interior designer, decorate, decoration,
      decorator
    broader: home and garden
  furniture:
    synonyms: sofa, couch, armchair, dining table, bookcase, flat pack, ikea, wayfair, recliner, dresser, furnishing
    broader: interior design
  bedding:
    synonyms: mattress, bed, pillow, duvet, bed linen, bedroom, blanket, comforter, quilt, linens, towel
    broader: interior design
    related: sleep
  home improvement:
    synonyms:
      renovation, renovate, renovating, renovator, remodel, remodeling, remodelling, refurbishment, home makeover,
      home repair, home project, fixer upper, home services, doing up, loft conversion, house extension, new kitchen,
      kitchen remodel, decking, siding, home depot, lowes, replacement windows, gutter, cabinets, countertop, tiles,
      carpet, furnace, water heater, home reno, makeover show, home improver, contractor quote, bath remodel,
      basement, attic, garage door, new roof, windows and doors, kitchen renovation, reno
    broader: home and garden
    narrower:
      flooring, roofing, plumbing, insulation, double glazing, hvac, air conditioning, boiler, bathroom, paint, fitted
      kitchen, pest control
    related: homeowners, interior design
  diy:
    synonyms:
      do it yourself, diyer, power tool, hardware store, hand tool, drill, handyman, toolbox, dewalt, screwdriver,
      workshop tools, weekend project
    broader: home improvement
  gardening:
    synonyms:
      garden, gardener, plants, lawn, lawn care, lawnmower, mower, landscaping, backyard, patio, houseplant, seeds,
      allotment, horticulture, compost, garden centre, garden center, outdoor living, planting, greenhouse, compost
      bin, weed killer, hedge trimmer, flower bed, shrub, green thumb, yard, botanical, horticultural, planter, turf,
      roses, sow, sowing, prune, pruning, seedling, bare root, mulch, raised bed, veg patch, vegetable patch, potting,
      weeds, nursery plants, pollinator, lawn feed
    broader: home and garden
    related: homeowners
  appliances:
    synonyms:
      appliance, white goods, washing machine, dishwasher, fridge, refrigerator, vacuum, vacuum cleaner, air purifier,
      dyson, whirlpool, microwave, freezer, tumble dryer, robot vacuum, dehumidifier
    broader: home and garden
    related: consumer electronics, kitchenware
  kitchenware:
    synonyms: kitchen, cookware, bakeware, pots and pans, frying pan, air fryer, blender, oven, utensil, kitchen knife,
      tableware, stand mixer, pans, cast iron, skillet, saucepan, slow cooker, instant pot, knives, cutlery, kettle,
      toaster, le creuset, food processor
    broader: home and garden
    related: cooking
  cleaning:
    synonyms:
      cleaning product, detergent, laundry, housekeeping, housework, disinfectant, decluttering, household goods, dish
      soap, paper towel, toilet paper, air freshener, bleach, mop, stain remover, fabric softener, clorox, chores, trash
      bag, hygiene, stain, housekeeper, washing up
    broader: home and garden
    related: groceries, families, parents, lifestyle
  real estate:
    synonyms:
      property, housing, housing market, realtor, estate agent, realty, property listing, apartment, condo, landlord,
      homebuilder, housebuilder, commercial property, iab21, property developer, zillow, redfin, rightmove, open
      house, condominium, townhouse, home seller, immobilien, immobilier, sold prices, mls listing, homes to rent,
      rental property, buy to let, property investor, realtors
    related: mortgages, movers, home and garden, personal finance, local
  home buying:
    synonyms:
      home buyer, homebuyer, house hunter, house hunting, first time buyer, buying a home, buying a house, buy a home,
      buy a house, homes for sale, first home, new home, house prices, first time homebuyer, starter home, property
      ladder, three bed, new build, show home, model home, open home, for sale listing, conveyancing, stamp duty,
      closing costs
    broader: real estate
    related: mortgages
  renting:
    synonyms:
      renter, rent, rental, lettings, roommate, flatshare, renting out, tenant, tenancy, apartment hunter, apartment
      hunting
    broader: real estate
  pets:
    synonyms: pet, pet owner, pet parent, pet food, pet care, vet, veterinary, veterinarian, animal lover, furry friend,
      animal shelter, pet adoption, iab16, purina, petco, petsmart, chewy, flea, pet lover, pet sitting, pet supplies,
      haustiere, mascotas, rehoming, fur baby, pet health, flea and tick, paws, vet bill
    narrower: aquarium, rabbit, hamster, horse, reptile
    related: nature, families, lifestyle
  dogs:
    synonyms:
      dog, puppy, canine, dog food, kibble, dog walking, dog owner, pup, doggy, pooch, leash, labrador, dog treat,
      four legged, beagle, bulldog, poodle, spaniel, terrier, dachshund, retriever, collie, dog breed, dog park,
      walkies, chew toy, doodle, pug, rescue dog, dog parent
    broader: pets
  cats:
    synonyms:
      cat, kitten, feline, cat food, cat litter, cat owner, kitty, litter box, catnip, moggy, tabby, scratching post,
      hairball, whiskers, litter tray
    broader: pets
  shopping:
    synonyms:
      shopper, shop, retail, retailer, store, high street, mall, department store, consumer goods, iab22, walmart,
      costco, macys, big box, shopaholic, merchandise, retail chain, in store
    related: in market, retail media, shoppable
  ecommerce:
    synonyms:
      e commerce, online shopping, online shopper, online store, online retailer, webshop, dtc, d2c, direct to consumer,
      checkout, subscription box, ebay, temu, marketplace, online marketplace, free shipping, impulse buy, social
      commerce, live shopping
    broader: shopping
    related: performance, retargeting
  discounts:
    synonyms:
      discount, deals, coupon, voucher, promo code, bargain, clearance, flash sale, special offer, price comparison,
      loyalty programme, loyalty program, on sale, savings event, cashback offer, outlet, sale event, markdown, half
      price, groupon, doorbuster, limited time offer, bogo
    broader: shopping
    related: bargain hunters
  black friday:
    synonyms: cyber monday, cyber week, prime day, singles day, boxing day, peak shopping
    broader: discounts
    related: holiday season, gifts
  gifts:
    synonyms:
      gift, gifting, gift guide, presents, gift card, gift idea, wish list, flowers, florist, greeting card, bouquet,
      hamper, stocking stuffer, stocking filler, giftable, secret santa
    broader: shopping
    related: holiday season
  reviews:
    synonyms: review, buying guide, buyer guide, product review, product test, comparison, best buys, unboxing
    broader: shopping
    related: in market
  seasonal:
    synonyms: seasonal moment, celebration, spring break, fourth of july, memorial day, labor day, st patrick day
    narrower: easter, halloween, ramadan, eid, diwali, lunar new year, birthday, graduation, summer, winter
  holiday season:
    synonyms:
      christmas, xmas, festive, festive season, holiday shopping, holiday shopper, holiday gift, thanksgiving, hanukkah,
      new year, yuletide, the holidays, santa, advent, holiday campaign, holiday sale, holiday movie, weihnachten,
      navidad, noel
    broader: seasonal
    related: gifts, shopping, black friday
  valentines day:
    synonyms: valentine, valentine day, mother day, father day, mothers day, fathers day
    broader: seasonal
    related: gifts, relationships
  relationships:
    synonyms: relationship, romance, romantic, marriage, divorce, iab14, love story, love life, date night, anniversary,
      breakup, husband, wife, spouse, boyfriend, girlfriend, heartbreak
  weddings:
    synonyms:
      wedding, bride, bridal, groom, engaged couple, engagement ring, honeymoon, getting married, bridesmaid, newly
      engaged, fiance, fiancee, wedding registry, wedding planner, marry, wedding venue, about to propose, pop the
      question, popping the question, said yes, wedding band, big day, tie the knot, tying the knot, bridesmaids,
      groomsmen, hen do, stag do, bachelorette party, save the date, newly weds, walk down the aisle, just engaged,
      recently engaged, vows
    broader: relationships
    related: jewellery, couples, fashion, lifestyle
  dating:
    synonyms:
      dating app, online dating, singles, matchmaking, dating site, tinder, bumble, hinge, eharmony, hookup, single
      people, find love, condom, sexual wellness, sexual health, iab14 1, swiping, unattached, first date, single
      adults, daters, matchmaker, singleton, soulmate
    broader: relationships
    related: young adults, reality tv, comedy
    restricted: true
    sensitive: true
  gambling:
    synonyms:
      gamble, gambler, betting, bet, bettor, wager, wagering, real money gaming, real money, igaming, punter, games of
      chance, gaming operator, glucksspiel, glucksspiele, wetten, apuestas, juegos de azar, jeux d argent, jeux de
      hasard, scommesse, gioco d azzardo, apostas, jogos de azar, gokken
    related: sports
    restricted: true
    sensitive: true
  casino:
    synonyms:
      online casino, slot machine, online slots, slot game, roulette, blackjack, poker, baccarat, jackpot, bingo,
      table games, slots app, social casino, craps, kasino, 90 ball, 75 ball, instant win, free spins, live dealer,
      pokies, slots player, wagering requirement, high roller
    broader: gambling
  sports betting:
    synonyms:
      sportsbook, bookmaker, bookie, odds, betting odds, parlay, accumulator, tipster, in play betting, draftkings,
      fanduel, bet365, betmgm, paddy power, ladbrokes, william hill, point spread, prop bet, racing tips, sportwetten,
      paris sportifs, dfs, acca, free bet, moneyline, money line, over under, bet slip, betslip, same game parlay,
      first time depositor, betting lines, picks and lines
    broader: gambling
    related: sports, fantasy sports
  lottery:
    synonyms: lotto, scratch card, scratchcard, sweepstakes, powerball, mega millions, euromillions, raffle
    broader: gambling
  tobacco:
    synonyms:
      cigarette, cigar, smoking, smoker, nicotine, vape, vaping, e cigarette, juul, marlboro, nicotine pouch, tabak,
      tabaco, tabac, iab9 9
    restricted: true
    sensitive: true
  cannabis:
    synonyms: marijuana, cbd, thc, dispensary, recreational drugs, illegal drugs, narcotics, hemp, drug use, cocaine, heroin
    related: comedy, music
    restricted: true
    sensitive: true
  weapons:
    synonyms: weapon, gun, firearm, ammunition, rifle, handgun, shotgun, ammo, pistol, gun shop, waffen, armas, gunfire,
      weaponry, revolver
    related: hunting
    restricted: true
    sensitive: true
  adult content:
    synonyms:
      adult entertainment, porn, pornography, erotic, sexual content, sexually explicit, explicit content, nudity, nsfw,
      x rated, mature content, mature rated, mature themes, r rated, sex, sexual, sexy, xxx, racy, raunchy, risque,
      adult themes, adult humor, adult humour, tv ma, sex toy, onlyfans, iab25, nude, pornographic, fetish, prostitution
    restricted: true
    sensitive: true
  sensitive content:
    synonyms:
      controversial, controversy, sensitive topic, sensitive subject, unsafe content, divisive, negative news, bad news,
      distressing, polarising, polarizing, contentious, inflammatory, fake news, disinformation, scandal, hot button
    narrower: politics, hate speech, misinformation, extremism
    related: breaking news, opinion
    sensitive: true
  crime:
    synonyms: criminal, murder, homicide, court case, policing, police, shootings, robbery, assault, kidnapping, prison,
      burglary, kriminalitat, crimen, theft, arson, felony, murderer, jail, hostage, prosecution, stabbing, inquest,
      court report, trial report, crime scene, arrest, mugshot, police blotter, blotter, manhunt, shooting incident
    broader: sensitive content
    narrower: true crime
  profanity:
    synonyms:
      explicit language, strong language, bad language, swearing, explicit lyrics, cursing, vulgar, foul language, swear
      words
    broader: sensitive content
  violence:
    synonyms: violent, gore, graphic content, gory, bloody, brutal, gruesome, gewalt, violencia
    broader: sensitive content
  conflict:
    synonyms:
      war, warfare, terrorism, military conflict, terror, terrorist, armed conflict, invasion, krieg, guerra, guerre,
      wartime, military action
    broader: sensitive content
  disasters:
    synonyms:
      disaster, tragedy, death, obituary, pandemic, funeral, tragic, plane crash, accident, earthquake, wildfire,
      catastrophe, fatalities, suicide
    broader: sensitive content
  user generated content:
    synonyms:
      ugc, user generated, forum, message board, comment section, comments, reddit, unmoderated, user content, user
      post, user submitted, user made, user created, user upload, user uploaded, viewer submitted, reader submitted,
      member posted, community posted, amateur clip, amateur video, amateur content, uploaded by, unvetted, discussion
      board, chat room, open comments, fan made
    related: social channel

audiences:
  children:
    synonyms:
      child, kid, kiddo, youngster, boys and girls, little ones, young viewers, primary school, elementary school,
      schoolchildren, school age, school kids, grade school, pupil, young children, child directed, made for kids,
      kiddies, schoolkids, young kids, little kids, gen alpha, kinder, kindern, ninos, enfants, bambini, criancas,
      kinderen
    related: kids entertainment, toys, child safe, families
    ages: 0-12
  toddlers:
    synonyms: toddler, preschool, preschooler, pre school, nursery, kindergarten, early years
    broader: children
    related: parenting
    ages: 1-5
  tweens:
    synonyms: tween, preteen, pre teen, middle school, middle schooler
    broader: children
    ages: 8-12
  teenagers:
    synonyms:
      teen, teenager, teenage, adolescent, high school, high schooler, high school senior, high school junior, secondary
      school, sixth form, high school student, highschooler, teen audience, prom, jugendliche, adolescentes
    related: gen z, video games, social channel, music, anime, short form video
    ages: 13-17
  minors:
    synonyms: underage, under age, minderjahrige, menores, mineurs, minori, juveniles
    narrower: children, teenagers
    ages: 0-17
  adults:
    synonyms: adult, grown ups, grownups
    ages: 18+
  young adults:
    synonyms:
      young adult, young people, youth, younger audience, young audience, twentysomething, twenty something, younger
      people, younger generation, younger, youthful, young consumers, young crowd, college age, digital native, first
      jobber
    related: students, music, video games, short form video, comedy, entertainment
    ages: 16-34
  gen z:
    synonyms: generation z, genz, zoomer, gen zer, tiktok generation
    broader: young adults
    related: teenagers, short form video, esports, streetwear, music, video games, influencer
    ages: 13-29
  millennials:
    synonyms: millennial, gen y, generation y, young professional, thirtysomething, thirty something
    broader: young adults
    related: lifestyle, comedy
    ages: 25-44
  gen x:
    synonyms: generation x, middle aged, midlife, adult children, sandwich generation
    ages: 44-60
  seniors:
    synonyms:
      senior citizen, older adults, older people, older audience, older viewers, older readers, older listeners, older
      consumers, elderly, pensioner, retiree, retired, baby boomer, boomer, silver surfer, mature audience, empty
      nester, grandparent, later life, golden years, older, grandma, grandpa, grandmother, grandfather, grandchildren,
      grandkids, aging, ageing, aarp, old age, older generation, senioren, snowbird, octogenarian, medicare eligible,
      grandad, granny, nana, third age, state pension
    related: retirement, senior care, gardening, cruises, news, health, travel, history
    ages: 55+
  students:
    synonyms:
      student, undergraduate, undergrad, college student, university student, fresher, freshman, freshmen, campus,
      graduate, postgraduate, school leaver, dorm, sophomore, grad, college kid, student life, uni, studenten,
      estudiantes, etudiants, sixth former, finals week, halls of residence, student discount, freshers week, coed
    related: higher education, young adults, music, video games
    ages: 17-25
  families:
    synonyms:
      family, family friendly, whole family, co viewing, household with children, family audience, family oriented,
      family time, familien, familias, familles, famiglie
    related: parenting, family entertainment, family travel, kids entertainment, cooking
  parents:
    synonyms:
      parent, caregiver, carer, guardian, eltern, padres, genitori, school mum, school mom, mums and dads, moms and
      dads
    broader: families
    related: parenting, children, family entertainment, kids entertainment
  mothers:
    synonyms: mother, mom, mum, mommy, mummy, mama
    broader: parents
    related: women, parenting
  fathers:
    synonyms: father, dad, daddy
    broader: parents
    related: men, parenting
  new parents:
    synonyms:
      expectant parents, expecting parents, parents to be, new mom, new mum, new mother, expectant mother, first time
      parents, mums to be, moms to be
    broader: parents
    related: pregnancy, babies
  women:
    synonyms: woman, female, ladies, womens, girl, gal, frauen, mujeres, femmes, donne
    related: beauty, fashion, lifestyle, reality tv, wellness
  men:
    synonyms: male, guys, mens, gentlemen, blokes, hombres, hommes
    related: mens grooming, sports, automotive
  couples:
    synonyms: couple, newlywed
    related: weddings, relationships
  affluent:
    synonyms:
      wealthy, wealthier, wealthiest, richest, rich people, well off, well heeled, high income, higher income, high
      earner, high earning, high net worth, hnw, hnwi, uhnw, ultra high net worth, millionaire, upscale, upmarket,
      abc1, big spender, disposable income, mass affluent, rich, high spending, high spender, six figure, top earner,
      deep pockets, well to do, elite, high hhi, moneyed, accredited investor, educated, highly educated, college
      educated, comfortably off, well to do household, high value customer, second home, country club, private school
      parent, top decile, money to spend, high household income
    related: luxury, wealth management, executives, investing, golf, business news, travel, arts and culture
  bargain hunters:
    synonyms:
      bargain hunter, budget conscious, price conscious, price sensitive, cost conscious, value seeker, deal seeker,
      thrifty, frugal, low income, on a budget, penny pincher, couponer, value conscious, deal hunter, savvy shopper,
      affordable
    related: discounts
  professionals:
    synonyms:
      professional, white collar, office worker, knowledge worker, working professional, business audience, business
      reader, business people, businesspeople, working adults, career minded, colleagues, nine to five, desk worker
    related: business news, careers, b2b, news
  decision makers:
    synonyms:
      decision maker, budget holder, business buyer, purchasing manager, buying committee, manager, department head,
      procurement leader, influential
    broader: professionals
    related: b2b, business news
  executives:
    synonyms:
      executive, exec, c suite, c level, ceo, coo, chief executive, business leader, senior leader, senior management,
      board member, boardroom, vp, managing director, company director, senior executive, finance chief, corner
      office, top management, chairman, board director, senior decision maker, bosses, chief officer, cxo, directors,
      senior manager, company boss, chief financial officer, business leaders, leadership team
    broader: decision makers
    related: leadership, business news, affluent, b2b, news, business owners
  it decision makers:
    synonyms:
      itdm, cio, cto, ciso, it leader, it manager, it director, it buyer, it professional, it pro, it admin, it team, it
      department, tech leader, technology leader, engineering leader, sysadmin, technology buyer, head of it, it
      security, security leader, network admin
    broader: decision makers
    related: enterprise technology, cybersecurity, developers
  finance leaders:
    synonyms: cfo, finance director, finance team, treasurer, financial controller, accountant, bookkeeper, finance
      professional, fd, finance manager, head of finance, vp finance
    broader: decision makers
    related: accounting, finance
  marketers:
    synonyms: marketer, cmo, marketing director, marketing manager, media planner
    broader: decision makers
    related: marketing
  hr leaders:
    synonyms:
      hr, hr manager, recruiter, hiring manager, chro, people team, employer, people leader, head of people, people
      ops, benefits manager, hr director, talent acquisition
    broader: decision makers
    related: human resources
  developers:
    synonyms:
      developer, software engineer, programmer, coder, dev, software developer, engineer, data scientist, sre, backend
      engineer, web developer, app developer, technologist
    broader: professionals
    related: software development, enterprise technology
  healthcare professionals:
    synonyms:
      hcp, doctor, physician, nurse, clinician, pharmacist, surgeon, gp, medical professional, prescriber, health
      professional, oncologist, cardiologist, pediatrician, paediatrician, nursing, healthcare worker, rn, nurse
      practitioner, dermatologists, primary care physician, family doctor, paramedic, dietitians, specialist physician
    broader: professionals
    related: medicine, pharmaceuticals
  teachers:
    synonyms: teacher, educator, lecturer, professor, school leader, headteacher
    broader: professionals
    related: education
  lawyers:
    synonyms: lawyer, attorney, solicitor, legal professional, general counsel
    broader: professionals
    related: law
  policymakers:
    synonyms:
      policymaker, policy maker, lawmaker, legislator, civil servant, government official, opinion leader, opinion
      former, regulator, hill staffer, congressional staff, elected official, policy influencer, beltway, mps, thought
      leader, officials, special adviser, policy adviser, policy staff, whitehall, staffer, committee staff, members
      of congress, policy wonk
    broader: professionals
    related: politics, government
  designers:
    synonyms: graphic designer, creative professional, architect, illustrator
    broader: professionals
    related: design
  business owners:
    synonyms: business owner, small business owner, entrepreneur, founder, sole trader, self employed, freelancer,
      solopreneur, shop owner, owner operator, shopkeeper, proprietor, business founder, side hustler, gig worker,
      company owner, owner manager, small firm owner, restaurant owner, store owner, practice owner, run their own
      business, own boss, co founder, cofounder
    related: small business, startups, b2b, executives, business news
  tradespeople:
    synonyms:
      tradesperson, tradesman, tradesmen, contractor, builder, plumber, electrician, carpenter, blue collar, skilled
      trades, roofer, tradie, welder, sparky, sparkie, joiner, chippy, bricklayer, plasterer, trades, the trades, hvac
      tech, van driver, general contractor, landscaper, site manager, foreman
    related: construction, diy, trucks
  homeowners:
    synonyms: homeowner, home owner, householder, owner occupier, own their home, own their own home, own home
    related: home improvement, home and garden, real estate, personal finance
  movers:
    synonyms:
      home mover, new mover, moving house, moving home, relocating, relocation, removals, move in, moving in, recently
      moved, new homeowner, self storage, move house, about to move, just moved, moving company, moving day, change of
      address, moving truck
    related: real estate, furniture, utilities
  commuters:
    synonyms:
      commuter, commute, commuting, rush hour, on the way to work, passenger, drive to work, driving to work, way to
      work, morning drive, afternoon drive, in their cars, in the car, stuck in traffic, drive home, way home from
      work, traffic report, traffic update, morning rush, daily commute, park and ride
    related: public transport, out of home, radio, podcast, news, automotive
  urban:
    synonyms:
      city dweller, urbanite, city centre, city center, downtown, metropolitan, big city, major cities, cities, city
      living, metro area, cosmopolitan, londoners, new yorkers
    related: commuters, out of home
  rural:
    synonyms: countryside, small town, country living
    related: agriculture, country music, outdoors
  early adopters:
    synonyms: early adopter, tech savvy, techie, geek, gadget lover, tech enthusiast, tech lover, innovators, nerd
    related: consumer electronics, technology
  in market:
    synonyms:
      intender, purchase intent, high intent, ready to buy, comparing, shopping around, before they buy, shopping for,
      comparison shopper, researching, about to buy
    related: reviews, shopping, retargeting
  subscribers:
    synonyms: subscriber, paying reader, paid member, loyal reader, membership, members
  multicultural:
    synonyms: diverse audience, ethnic, minority, diaspora, bilingual, immigrant, expat
    narrower: asian american, south asian, indigenous
  hispanic:
    synonyms: latino, latina, latinx, latine, spanish language, spanish speaking, spanish speaker, in spanish, espanol,
      univision, telemundo, mexican american, spanish dominant, en espanol
    broader: multicultural
    related: soccer, latin music
  black audiences:
    synonyms:
      african american, black community, black culture, black owned, black listeners, black consumers, black women,
      black men, black american, hbcu, black history month, urban contemporary
    broader: multicultural
    related: hip hop
  french speaking:
    synonyms: francophone, french language, french speaker, in french, francais
    broader: multicultural
  lgbtq:
    synonyms: lgbt, lgbtqia, gay, lesbian, queer, transgender, pride month, pride, drag queen, nonbinary, non binary
  veterans:
    synonyms: veteran, military families, service member, armed forces, military, army, navy
  disability:
    synonyms: disabled, accessibility, wheelchair, special needs, neurodiverse

channels:
  video:
    synonyms:
      video ad, video advertising, sight sound and motion, moving image, sound and motion, moving pictures, video
      creative, video assets
  online video:
    synonyms:
      olv, digital video, web video, mobile video, desktop video, video player, video clips, vast, vpaid, youtube, web
      clips, digital video ad, streaming clips
    broader: video
  television:
    synonyms: tv, telly, big screen, tv spot, tv commercial, tv ad, living room, large screen, household screen
    broader: video
  connected tv:
    synonyms:
      ctv, connected television, ott, over the top, streaming tv, streaming television, smart tv, tv app, tv streaming,
      streamed tv, avod, bvod, svod, vod, video on demand, fast channel, free ad supported tv, catch up tv, addressable
      tv, advanced tv, roku, fire tv, apple tv, cord cutter, streaming video, video streaming, fast tv, big screen
      streaming, lean back, cord never
    broader: television
  linear tv:
    synonyms:
      linear, linear television, broadcast tv, broadcast television, cable tv, network tv, traditional tv, local tv,
      satellite tv, terrestrial tv
    broader: television
  cinema channel:
    synonyms: cinema advertising, cinema ad, in cinema, cinema screen, movie theater ad, cinema spot, in cinemas, in theaters
    broader: video
  audio:
    synonyms:
      audio ad, audio spot, digital audio, listener, listening, sonic, spoken word, screenless, screen free, daast,
      ears, audio first, audio creative, voice ad, radio script, audio script
  podcast:
    synonyms: podcasting, podcaster, podcast listener, audio show, audio series, podcast network, podcast host, podcast ad
    broader: audio
  streaming audio:
    synonyms:
      audio streaming, music streaming, streaming music, online radio, internet radio, digital radio, streaming radio,
      music app, playlist, smart speaker, audio stream, music stream, audio app
    broader: audio
  radio:
    synonyms:
      am fm, fm radio, broadcast radio, radio spot, radio station, drive time, drivetime, airwaves, terrestrial radio,
      on air, fm, am radio, radio show, radio ad, local radio
    broader: audio
  display:
    synonyms: display ad, display advertising, web display, programmatic display, web ad, digital display
  out of home:
    synonyms:
      ooh, outdoor advertising, outdoor ad, outdoor media, billboard advertising, roadside, hoarding, poster, street
      furniture, bus shelter, transit advertising, bus side, street level, place based, taxi top, bus wrap, billboard
  digital out of home:
    synonyms:
      dooh, digital ooh, digital billboard, digital signage, digital screen, public screen, digital poster, digital
      outdoor, outdoor screen, in store screen, venue screen, station screen, airport screen, elevator screen, mall
      screen, gym screen, roadside screen, street screen, pdooh, public displays, six sheet, 6 sheet, d6, 48 sheet,
      d48, digital panel, digital bulletin, gas station tv, out of home screen, physical screen, real world screen,
      screens in the real world, screens in public, screens in the wild, place based screen
    broader: out of home
  email:
    synonyms:
      e mail, newsletter, inbox, mailing list, email blast, eblast, mailshot, mailer, dedicated send, edm, email digest,
      email subscriber, email newsletter, e newsletter, enewsletter
  social channel:
    synonyms: social, social media, paid social, social network, social feed, social post, instagram, tiktok, facebook,
      snapchat, pinterest, linkedin, twitter, social video, social platform, for you page, hashtag, hashtag challenge,
      viral
  search channel:
    synonyms: paid search, search ad, sponsored search, search results, sem, ppc, keyword targeting, site search
  print:
    synonyms:
      print ad, newspaper ad, magazine ad, print edition, printed, full page ad, double page spread, press ad, print
      magazine
  gaming channel:
    synonyms: in game, in game advertising, in game ad, intrinsic ad
  retail media:
    synonyms:
      commerce media, shopper marketing, retailer site, sponsored product, sponsored listing, digital shelf, point of
      sale, point of purchase
  influencer:
    synonyms:
      creator, content creator, youtuber, vlogger, blogger, brand ambassador, creator partnership, creator economy, kol,
      tastemaker, tiktoker, micro influencer
  affiliate:
    synonyms: affiliate link, affiliate marketing, commerce content, referral link
  product placement:
    synonyms: brand integration, product integration, in show integration
  sponsored intelligence:
    synonyms: ai assistant ad, chatbot ad, conversational ad
  direct mail:
    synonyms: postal mail, door drop, leaflet, flyer
  messaging:
    synonyms: sms, text message, push notification, push alert, whatsapp

formats:
  banner:
    synonyms:
      banner ad, standard banner, iab standard, iab sizes, standard display, static ad, image ad, statics, static
      banner, static creative, display banner
    broader: display
  leaderboard:
    synonyms: 728x90, 970x90, super leaderboard
    broader: banner
  medium rectangle:
    synonyms: mrec, mpu, 300x250, 336x280, rectangle
    broader: banner
  skyscraper:
    synonyms: 160x600, 120x600, sidebar, side rail, right rail
    broader: banner
  half page:
    synonyms: 300x600, double mpu, halfpage
    broader: banner
  mobile banner:
    synonyms: 320x50, 320x100, 300x50
    broader: banner, mobile
  sticky banner:
    synonyms: sticky, adhesion, anchor ad, sticky footer
    broader: banner
  takeover:
    synonyms:
      take over, homepage takeover, hpto, roadblock, site takeover, section takeover, page takeover, share of voice,
      sov, own the homepage, first impression, top view, topview, exclusive placement, own the day, all eyes
    broader: high impact
    related: homepage, sponsorship
  masthead:
    synonyms: 970x250, marquee, hero unit, billboard unit, billboard banner, billboard format
    broader: high impact
  skin:
    synonyms: wallpaper ad, page skin, site skin, wrap
    broader: high impact
  interstitial:
    synonyms: full screen, fullscreen, overlay, splash screen, 320x480, prestitial
    broader: high impact
  rich media:
    synonyms: html5, expandable, pushdown, parallax, interscroller, animated ad
    broader: high impact
    related: interactive
  shoppable:
    synonyms: click to buy, add to cart, add to basket, buy now, shop the look, product carousel, product feed
    related: shopping, performance, retail media
  native:
    synonyms:
      native ad, native advertising, in feed, infeed, feed ad, content recommendation, recommendation widget, blend in,
      non intrusive, unobtrusive, editorial style, promoted story, promoted post
  sponsored content:
    synonyms:
      branded content, advertorial, sponsored article, custom content, custom, bespoke, tailor made, made to order,
      branded series, branded entertainment, co created, partner content, paid post, content studio, brand studio,
      content marketing, storytelling, brand story, sponsored story, custom article, branded article, content
      partnership, thought leadership, long form article, sponsored editorial, custom video, custom podcast, branded
      podcast, branded video, editorial partnership, feature article
    broader: native
    related: sponsorship
  in stream:
    synonyms: instream
    narrower: mid roll, midroll, post roll, postroll
  pre roll:
    synonyms: preroll, before the video, before videos
    broader: in stream
  non skippable:
    synonyms: nonskippable, unskippable, non skip, forced view
    broader: in stream
    related: completion
  skippable:
    broader: in stream
  bumper:
    synonyms: 6 second, six second, 6s, 6 sec
    broader: in stream
  15 second spot:
    synonyms: 15s, 15 second, 15 sec, fifteen second
  30 second spot:
    synonyms: 30s, 30 second, 30 sec, thirty second
  60 second spot:
    synonyms: 60s, 60 second, 60 sec, sixty second
  outstream:
    synonyms: out stream, in article video, in read, inread, in feed video, in banner video
    broader: online video
  short form video:
    synonyms:
      short form, vertical video, reels, short video, short clips, 9x16, snackable, stories format, vertical, vertical
      assets, vertical creative, youtube shorts
    related: social channel, mobile
  long form video:
    synonyms: long form, full episode, full length, episodic
    related: connected tv
  rewarded:
    synonyms: rewarded video, rewarded ad, opt in video, value exchange, offerwall, incentivised, incentivized
    related: mobile games, in app
  pause ad:
    synonyms: pause screen, home screen ad, screensaver ad
    related: connected tv
  host read:
    synonyms:
      read by the host, read by hosts, host endorsement, endorsement, live read, baked in, host voiced, presenter
      read, trusted voice, presenter, hosts read, read the ad, personal recommendation, talent read, dj read,
      presenter endorsement, host reads, personal endorsement
    related: podcast, sponsorship
  sponsorship:
    synonyms:
      sponsor, sponsored, sponsoring, presented by, presenting sponsor, title sponsor, naming rights, brought to you by,
      exclusive partner, category exclusivity
  webinar:
    synonyms: virtual event, webcast, online seminar
    related: lead generation
  white paper:
    synonyms: whitepaper, gated content, content syndication, research report
    related: lead generation
  carousel:
    synonyms: gallery ad, swipeable, slideshow
  homepage:
    synonyms: home page, front page, frontpage, main page
  mobile:
    synonyms:
      smartphone user, mobile device, mobile user, mobile first, mobile web, on the go, phone screen, on their phones,
      on phones, handheld
  in app:
    synonyms: app, inapp, mobile app, app user, ios, android
    broader: mobile
  desktop:
    synonyms: desktop user, computer screen

qualities:
  high impact:
    synonyms:
      high visibility, big splash, splash, splashy, unmissable, eye catching, standout, attention grabbing, maximum
      impact, maximum visibility, big impact, large format, bold, dominate, domination
    related: awareness, premium
  interactive:
    synonyms:
      interactivity, gamified, immersive, hands on, qr code, branded effect, ar filter, branded filter, participation,
      gamification
    narrower: playable, quiz, poll, ar lens, augmented reality ad
  streaming:
    synonyms: streamed, on demand
    related: connected tv, streaming audio
  live stream:
    synonyms: livestream, live streaming, live broadcast, live coverage, simulcast, live event, live
  events:
    synonyms: in person event, conference, summit, trade show, expo, experiential, activation
    related: sponsorship
  run of network:
    synonyms:
      ron, run of site, ros, network wide, site wide, sitewide, all sections, untargeted, across the network, run of
      service, run of station, run of channel, all sites, run of schedule, run of app, run of platform, blind network,
      blind buy, blind inventory, network buy, blind placement, network rotation
    related: broad reach
  retargeting:
    synonyms:
      remarketing, re targeting, re engage, cart abandoner, abandoned cart, past visitors, site visitors, win back,
      lapsed customers
    related: performance, audience data
  contextual:
    synonyms: contextual targeting, cookieless, cookie free, privacy safe, privacy first, no cookies
  audience data:
    synonyms:
      first party data, 1st party data, audience segment, behavioural targeting, behavioral targeting, lookalike,
      audience extension, data driven, logged in, authenticated, crm match, clean room
  geotargeting:
    synonyms:
      geo targeting, geo targeted, geotargeted, geofencing, geofenced, location based, location targeting, postcode, zip
      code, proximity, hyperlocal, dma, footfall, foot traffic, store visits
    related: local
  performance:
    synonyms:
      direct response, conversion, lower funnel, bottom of funnel, bottom funnel, roas, cpa, cpc, cost per click, pay
      per click, clicks, click through, ctr, drive sales, drive traffic, customer acquisition, sign ups, signups, drive
      purchases, online sales, sales lift, roi, acquisition
    related: retargeting
  lead generation:
    synonyms: lead gen, leads, cpl, qualified leads, demand generation, demand gen, sales pipeline
    broader: performance
  app install:
    synonyms: installs, app download, user acquisition, cpi
    broader: performance
    related: in app, rewarded
  awareness:
    synonyms:
      brand awareness, branding, upper funnel, top of funnel, brand building, brand lift, fame, visibility, buzz, top of
      mind, get noticed, name recognition
    related: broad reach, high impact, run of network
  broad reach:
    synonyms:
      mass reach, mass market, mass audience, wide reach, maximum reach, at scale, high volume, general audience,
      broad audience, as many people as possible, national reach, nationwide, eyeballs, everybody, mass appeal,
      mainstream, wide audience, widest reach, broadest reach, general market, tonnage, whole country, mass awareness,
      broad awareness, household name, all adults, everyone in the country, blanket coverage, cheap reach
    related: run of network
  premium:
    synonyms:
      flagship, award winning, acclaimed, prestige, prestigious, top tier, high quality, best in class, high attention,
      blue chip, reputable, quality journalism
  brand safe:
    synonyms:
      brand safety, brand suitable, brand suitability, safe environment, trusted environment, human reviewed, moderated,
      vetted, curated
  viewability:
    synonyms: viewable, above the fold, in view
  completion:
    synonyms: completion rate, completed view, vcr, cpcv, view through
  primetime:
    synonyms: prime time, peak time, evening
  morning:
    synonyms:
      breakfast show, early morning, start of the day, daily briefing, am briefing, wake up, morning show, morning
      routine

delivery:
  guaranteed:
    synonyms:
      guaranteed delivery, guarantee, reserved, reservation, reserve, programmatic guaranteed, direct deal, direct
      buy, direct sold, insertion order, upfront, fixed price, fixed cpm, fixed rate, locked in, assured delivery,
      committed impressions, pg, io, direct io, reserved inventory, firm commitment, fixed delivery, lock in,
      sponsorship deal, reserved buy, guaranteed impressions, booked direct, direct booking, non preemptible, non pre
      emptible, assured, fixed volume, committed volume, committed delivery, contracted volume, booked in advance,
      tenancy deal, certainty of delivery, delivery certainty, firm booking
  auction:
    synonyms:
      programmatic, programmatically, non guaranteed, nonguaranteed, not guaranteed, unreserved, non reserved, biddable, bidding, bid,
      rtb, real time bidding, open exchange, open auction, open market, open marketplace, private auction, private
      marketplace, pmp, remnant, floor price, preemptible, deal id, exchange buy, dsp, openrtb, auction based, spot
      market, pre emptible, pre empted, preempted, bidded, biddable deal, bid on, unguaranteed, spot buy, the
      exchange, exchanges, programmatic pipes, bidstream, best effort, best efforts

places:
  North America:
    synonyms: north american
    narrower: US, CA, MX
  Latin America:
    synonyms: latam, south america, central america, latin american
    narrower: MX, BR, AR, CL, CO, PE, UY, EC, BO, PY, VE, CR, PA, GT, DO, PR, SV, HN, NI, CU
  EMEA:
    narrower: Europe, Middle East, Africa
  Europe:
    synonyms: european
    narrower: GB, CH, NO, IS, UA, RS, TR, AL, BA, MK, ME, MD, LI, MC
  European Union:
    synonyms: eu, eurozone
    broader: Europe
    narrower: DE, FR, IT, ES, PT, NL, BE, LU, IE, AT, SE, DK, FI, PL, CZ, SK, HU, RO, BG, GR, HR, SI, EE, LV, LT, MT, CY
  DACH:
    synonyms: german speaking
    broader: Europe
    narrower: DE, AT, CH
  Nordics:
    synonyms: nordic, scandinavia, scandinavian
    broader: Europe
    narrower: SE, NO, DK, FI, IS
  Benelux:
    broader: Europe
    narrower: BE, NL, LU
  Iberia:
    broader: Europe
    narrower: ES, PT
  Middle East:
    synonyms: mena, gcc, gulf states
    narrower: AE, SA, QA, KW, BH, OM, IL, JO, LB, IQ, EG, MA
  Africa:
    synonyms: african
    narrower: ZA, NG, KE, EG, MA, GH, ET, TZ, UG, DZ, TN, SN, CI, CM, RW, ZM, ZW
  Asia Pacific:
    synonyms: apac, japac
    narrower: Asia, Oceania
  Asia:
    narrower: JP, CN, KR, IN, HK, TW, PK, BD, LK, NP, KZ
  Southeast Asia:
    synonyms: south east asia, asean
    broader: Asia
    narrower: SG, MY, ID, TH, VN, PH, KH
  Oceania:
    synonyms: anz, australasia
    narrower: AU, NZ, FJ
  US:
    synonyms:
      usa, united states of america, america, american, stateside, united states, lower 48, continental us, contiguous
      us, 50 states, fifty states, the states, untied states
    narrower: New York, NYC, Los Angeles, Chicago, San Francisco, Boston, Seattle, Miami, Dallas, Houston, Atlanta,
      California, Texas, Florida, Midwest, Alabama, Alaska, Arizona, Arkansas, Colorado, Connecticut, Delaware,
      Hawaii, Idaho, Illinois, Indiana, Iowa, Kansas, Kentucky, Louisiana, Maine, Maryland, Massachusetts, Michigan,
      Minnesota, Mississippi, Missouri, Montana, Nebraska, Nevada, New Hampshire, New Jersey, New Mexico, North
      Carolina, North Dakota, Ohio, Oklahoma, Oregon, Pennsylvania, Rhode Island, South Carolina, South Dakota,
      Tennessee, Utah, Vermont, Virginia, Washington, Wisconsin, Wyoming, New England, Pacific Northwest, Denver,
      Detroit, Philadelphia, Minneapolis, Nashville, Las Vegas, San Diego
  GB:
    synonyms: uk, blighty, britain, great britain, british, brits, britons, scottish, welsh
    narrower: England, Scotland, Wales, Northern Ireland, London, Manchester, Birmingham, Glasgow, Edinburgh, Leeds,
      Liverpool, Bristol, Cardiff, Belfast, Yorkshire, Midlands
  CA:
    synonyms: canadian
    narrower:
      Toronto, Vancouver, Montreal, Ontario, Quebec, British Columbia, Alberta, Manitoba, Saskatchewan, Nova Scotia,
      Calgary, Ottawa, Edmonton, Winnipeg
  AU:
    synonyms: australian, aussie
    narrower: Sydney, Melbourne, Brisbane, Perth, Adelaide, Canberra, Queensland, New South Wales, NSW, Tasmania
  DE:
    synonyms: german, deutschland
    narrower: Berlin, Munich, Hamburg, Frankfurt
  FR:
    synonyms: french
    narrower: Paris, Lyon
  ES:
    synonyms: espana, spaniards, spanish market, spanish audience, spanish consumers
    narrower: Madrid, Barcelona
  IT:
    synonyms: italia, italians, italian market, italian audience, italian consumers
    narrower: Rome, Milan
  NL:
    synonyms: dutch, holland
    narrower: Amsterdam
  IE:
    synonyms: irish, republic of ireland, eire
    narrower: Dublin, Galway
  MX:
    synonyms: mexicans, mexican market, mexican audience, mexican consumers
    narrower: Mexico City
  BR:
    synonyms: brasil, brazilian
    narrower: Sao Paulo
  JP:
    synonyms: japanese
    narrower: Tokyo
  IN:
    synonyms: indian market, indian audience, indian consumers
    narrower: Mumbai, Delhi, Bangalore, Bengaluru, Chennai
  AE:
    synonyms: uae
    narrower: Dubai, Abu Dhabi
  NZ:
    synonyms: nz, aotearoa, new zealander, kiwis
    narrower: Auckland, Christchurch
  SG:
    synonyms: singaporean
  ZA:
    synonyms: south african
    narrower: Johannesburg, Cape Town, Durban
  CH:
    synonyms: swiss
    narrower: Zurich, Geneva
  BE:
    synonyms: belgian
  PT:
    narrower: Lisbon
  PL:
    narrower: Warsaw
  FI:
    synonyms: finnish
  KR:
    synonyms: korea, korean
  SE:
    synonyms: swedish
    narrower: Stockholm
  NO:
    synonyms: norwegian
    narrower: Oslo
  DK:
    synonyms: danish
    narrower: Copenhagen
  AT:
    synonyms: austrian
    narrower: Vienna
  HK:
    synonyms: hong kong
  CZ:
    synonyms: czech republic

filler:
  ad, advert, advertise, advertiser, advertising, advertisement, campaign, brand, branded, client, customer, buyer,
  buy, buying, media, inventory, placement, package, product, option, opportunity, solution, offer, offering, want,
  wanted, wanting, need, needed, needing, look, looking, seek, seeking, find, show, give, get, got, make, making,
  help, let, use, using, used, run, launch, launching, launched, promote, promoting, promotion, sell, selling, reach,
  reaching, target, targeting, targeted, aim, aimed, aiming, audience, people, person, user, viewer, reader, visitor,
  consumer, folk, anyone, everyone, someone, interested, interest, love, loving, lover, enthusiast, fan, fanatic,
  buff, keen, passionate, follow, following, follower, watch, watching, read, reading, browse, browsing, engaged,
  engage, engaging, content, context, environment, site, website, page, section, channel, format, unit, slot, space,
  platform, publisher, network, programming, coverage, story, topic, category, material, stuff, thing, kind, type,
  sort, next, near, alongside, beside, adjacent, adjacency, against, related, relating, relevant, associated,
  involving, featuring, regarding, appear, appearing, place, placed, serve, served, shown, suitable, appropriate, new,
  good, great, best, better, ideal, ideally, right, perfect, strong, top, main, key, major, big, large, small, high,
  low, well, really, highly, mostly, mainly, primarily, especially, particularly, only, exclusively, strictly, prefer,
  preferably, preferred, preference, anything, everything, something, nothing, whatever, whatsoever, anywhere,
  everywhere, available, possible, ok, okay, fine, welcome, allowed, accepted, permitted, required, budget, spend,
  cost, price, priced, pricing, rate, cpm, ceiling, cap, max, maximum, minimum, min, under, below, above, less, least,
  dollar, usd, gbp, eur, impression, deal, delivery, basis, cheap, cheapest, cheaper, inexpensive, efficient,
  effective, efficiently, tight, limited, company, firm, maker, manufacturer, provider, service, range, line, chain,
  market, sector, day, week, month, year, quarter, q1, q2, q3, q4, time, date, flight, upcoming, ahead, soon, now,
  today, currently, current, drive, driving, boost, build, building, increase, grow, raise, goal, objective, plan,
  planning, focus, focused, based, front, keep, put, try, trying, hope, hoping, go, going, come, coming, know, one,
  two, several, many, few, lot, plus, even, still, already, always, often, actively, likely, aged, age, old, hi,
  hello, thanks, thank, dear, recommend, recommendation, suggest, list, brief, request, catalogue, catalog, ve, ll,
  re, m, d, s, t, running a, running an, running from, running in, running on, running for, running across, running
  until, running through, running ad, running our, are running, be running, re running, to book, book a, book an, book
  now, in house, house ad, our business, our store, our shop, go live, goes live, going live, who live, that live,
  live in, live by, i bet, best bet, game changer, game plan, of course, in light of, above average, state of the art,
  line item, spend money, for money, for the money, our website, our site, our app, style of, native speaker, senior
  level, time slot, in reserve, household, first, second, third, last, weekend, weekly, daily, monthly, annual, mind,
  idea, team, hook, tone, paid, pay, take, think, talk, talking, tell, start, starting, back, test, testing, total,
  net, gross, global, worldwide, core, whoever, crowd, asset, creative, mille, activity, medium, online, pre, nearly,
  covering, including, session, pushing, release, releasing, opening, artwork, copy, burst, fall campaign, readership,
  price hike, creative asset, quick one, heads up, sign off, go to market, to market, run up, drop date, on board,
  lead time, end of play, flight date, ball park, ballpark figure
